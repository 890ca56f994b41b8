#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "formats/codec.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {

/// Carries pages and their rows from a render, which pushes, to an encoder on another thread, which
/// reads. It holds only a few rows, so either side may have to wait for the other.
class PagePipe final : public PageReader {
public:
    struct Close {
        void operator()(PagePipe* pipe) const { pipe->close(); }
    };

    /// Closes the pipe when it is destroyed. Each side holds one, so that neither waits for a side
    /// that has ended.
    using Closer = std::unique_ptr<PagePipe, Close>;

    explicit PagePipe(const Contents& contents) : contents_(contents) {}

    // The render's side. Each returns false if the pipe has been closed. Rows are tightly packed.
    bool push_page(const Page& page);
    bool push_rows(const ConstImageView& rows);

    // The encoder's side, which reads every row. Each raises an error if the pipe has been closed.
    Contents contents() const override { return contents_; }
    Page open_page(int index) override;
    void read_rows(const ImageView& rows) override;

private:
    void close();

    /// Returns false if the pipe is closed before the condition holds.
    template <class Condition>
    bool wait_for(std::unique_lock<std::mutex>& lock, const Condition& condition);

    std::byte* row_address(std::int64_t row) const;

    Contents contents_;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool is_closed_ = false;
    int pages_pushed_ = 0;

    // The state of the last page that was pushed.
    Page page_;
    std::optional<PixelBuffer> ring_;
    std::int64_t rows_pushed_ = 0;
    std::int64_t rows_read_ = 0;
};

}  // namespace polyglaze::cli
