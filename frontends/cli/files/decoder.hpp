#pragma once

#include <cstdint>
#include <memory>

#include "files/input_file.hpp"
#include "formats/codec.hpp"
#include "stopwatch.hpp"

namespace polyglaze::cli {

/// The settings with which a command reads all its inputs.
struct ReadOptions {
    bool raw = false;  ///< Treat the stored values as plain data.
    std::uint64_t memory_budget = 0;
    bool may_reduce = false;  ///< Whether a page may be decoded at a reduced size.
};

/// Reads through a file with its format's decoder, and adds the file's name to errors.
class Decoder final : public PageReader {
public:
    Decoder(InputFile file, const ReadOptions& options);

    const InputFile& file() const noexcept { return file_; }
    const ReadOptions& options() const noexcept { return options_; }

    Contents contents() const override { return contents_; }

    /// Going back to an earlier page reopens the file. Refuses a page that the library cannot take,
    /// or whose rows are too long for the memory budget.
    Page open_page(int index) override;

    void read_rows(const ImageView& rows) override;
    std::optional<PixelBuffer> read_reduced(const Page& page, const Reduction& reduction) override;

    double seconds() const { return stopwatch_.seconds(); }

private:
    void start();

    InputFile file_;
    ReadOptions options_;
    std::unique_ptr<PageReader> reader_;
    Contents contents_;
    int next_page_ = 0;
    Stopwatch stopwatch_;
};

}  // namespace polyglaze::cli
