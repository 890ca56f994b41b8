#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "files/further_inputs.hpp"
#include "files/input_page.hpp"
#include "steps.hpp"

namespace polyglaze::cli {

/// A page with the steps applied, not yet rendered.
struct FilteredPage {
    Image image;
    Page source;  ///< The header of the page that it was made from.
    const Format* source_format = nullptr;
    bool has_steps = false;
    bool has_moved_pixels = false;  ///< Whether a step has. See `moves_pixels`.
    int reduction = 1;              ///< The factor by which the decoder has reduced the page.
};

/// Applies the steps to a file's pages, one after another. Each render decodes its files as it
/// goes. If a further input has several pages, each page is paired with the one of the same number.
class FilteredPages {
public:
    /// If `page` is set, only that page is processed. The steps and their inputs must outlive this
    /// object.
    FilteredPages(const InputFile& file, std::optional<int> page, const std::vector<Step>& steps,
                  const FurtherInputs& further_inputs, const ReadOptions& options);

    /// The same pages with new decoders, for reading them a second time.
    FilteredPages reopened() const;

    const InputFile& file() const noexcept { return first_.file(); }

    /// The contents, counting only the chosen pages.
    Contents contents() const;

    bool has_all_pages() const { return contents().pages == first_.contents().pages; }

    /// The result can be rendered once. Call `finish_page` after that.
    FilteredPage open_page(int index);

    /// Decodes the rows that the render did not need, so that a file that is damaged there is
    /// refused too.
    void finish_page();

    double seconds_decoding() const;

private:
    /// Whether the file may be decoded at a reduced size: not if a step reads it a second time.
    bool may_reduce() const;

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
