#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "libvips.hpp"

namespace polyglaze::cli {

/// Carries an image's rows from a render, which pushes, to libvips on other threads, which pulls.
/// It holds only a few, so either side may have to wait for the other.
class RowPipe {
public:
    struct Close {
        void operator()(RowPipe* pipe) const { pipe->close(); }
    };

    /// Each side holds one, so that the other never waits for one that has gone.
    using Closer = std::unique_ptr<RowPipe, Close>;

    RowPipe(std::int64_t width, std::int64_t height, const PixelFormat& format);

    /// The far end, to be read once from the top down, while this object lives.
    vips::VImage image();

    /// The next rows, tightly packed. Returns false if the pipe has been closed.
    bool push(const ConstImageView& rows);

private:
    void close();

    static int generate(VipsRegion* region, void* sequence, void* pipe, void* unused,
                        gboolean* stop);

    bool pull(VipsRegion& region);
    std::byte* place_of(std::int64_t row) const;

    std::int64_t height_;
    PixelBuffer ring_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::int64_t pushed_ = 0;
    std::int64_t pulled_ = 0;
    bool is_closed_ = false;
};

}  // namespace polyglaze::cli
