#pragma once

#include <cstdint>
#include <memory>

#include "files/input_file.hpp"
#include "formats/codec.hpp"
#include "stopwatch.hpp"

namespace polyglaze::cli {

/// How every input of a command is read.
struct ReadOptions {
    bool raw = false;  ///< The stored values are plain data.
    std::uint64_t memory_budget = 0;
};

/// One pass through a file with its format's decoder. Its errors name the file.
class Decoder final : public PageReader {
public:
    Decoder(InputFile file, const ReadOptions& options);

    const InputFile& file() const noexcept { return file_; }
    const ReadOptions& options() const noexcept { return options_; }

    Contents contents() const override { return contents_; }

    /// Going back to an earlier page starts the file again. Refuses a page that the library cannot
    /// take, or whose rows are too long for the memory budget.
    Page open_page(int index) override;

    void read_rows(const ImageView& rows) override;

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
