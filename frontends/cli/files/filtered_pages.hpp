#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "files/further_inputs.hpp"
#include "files/input_page.hpp"
#include "steps.hpp"

namespace polyglaze::cli {

/// A page with the steps applied, yet to be rendered.
struct FilteredPage {
    Image image;
    Page source;  ///< What the file says about the page that it is made from.
    const Format* source_format = nullptr;
    bool has_steps = false;
    bool has_moved_pixels = false;  ///< By a step. See `moves_pixels`.
};

/// Applies steps to one page of a file after another. Each render decodes its files as it goes.
/// A further input with several pages gives each page the one with the same number.
class FilteredPages {
public:
    /// With a `page`, there is that one alone. The steps and their inputs must outlive this object.
    FilteredPages(const InputFile& file, std::optional<int> page, const std::vector<Step>& steps,
                  const FurtherInputs& further_inputs, const ReadOptions& options);

    /// The same pages with decoders of their own, for another pass through them.
    FilteredPages reopened() const;

    const InputFile& file() const noexcept { return first_.file(); }

    /// Of the chosen pages.
    Contents contents() const;

    bool has_all_pages() const { return contents().pages == first_.contents().pages; }

    /// The result is for one render, which `finish_page` follows.
    FilteredPage open_page(int index);

    /// Refuses a file that is damaged beyond the rows that the render needed.
    void finish_page();

    double seconds_decoding() const;

private:
    /// A file that is named twice is read once.
    InputPage& page_of(const std::string& path, int number);
    Decoder& decoder_of(const std::string& path);

    Decoder first_;
    std::optional<int> chosen_page_;
    const std::vector<Step>& steps_;
    const FurtherInputs& further_inputs_;
    std::map<std::string, Decoder> further_decoders_;
    std::map<std::string, InputPage> open_pages_;
};

}  // namespace polyglaze::cli
