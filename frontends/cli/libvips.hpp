#pragma once

#include <vips/vips8>

#include <memory>
#include <string>

#include "pixel_buffer.hpp"

namespace polyglaze::cli {

/// Starts libvips, with its warnings silenced. Only the first call does anything.
void start_libvips();

/// Why libvips failed, in one line.
std::string libvips_reason(const vips::VError& error);

/// Tightly packed pixels as a libvips image that borrows them.
vips::VImage as_libvips_image(const ImageView& pixels);

/// An image with a header alone.
vips::VImage empty_libvips_image(std::int64_t width, std::int64_t height,
                                 const PixelFormat& format);

/// Reads an image from the top down, on the calling thread. `VImage::write` would use libvips's
/// thread pool, which can lose an error in the last rows (8.14), and so accept a truncated file.
class RowReader {
public:
    explicit RowReader(const vips::VImage& image);

    std::int64_t rows_left() const { return region_->im->Ysize - next_row_; }

    /// Fills tightly packed pixels with the next rows.
    void read(const ImageView& rows);

private:
    using RegionPtr = std::unique_ptr<VipsRegion, void (*)(gpointer)>;

    RegionPtr region_;
    int next_row_ = 0;
};

}  // namespace polyglaze::cli
