#include "row_pipe.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace polyglaze::cli {
namespace {

/// Enough for a tile, so that the render seldom waits while a device has nothing to do.
constexpr std::int64_t ring_bytes = 8 << 20;
constexpr int rows_per_pull = 16;

}  // namespace

RowPipe::RowPipe(std::int64_t width, std::int64_t height, const PixelFormat& format)
    : height_(height),
      ring_(width, std::max<std::int64_t>(ring_bytes / row_bytes(width, format), rows_per_pull),
            format) {}

vips::VImage RowPipe::image() {
    const vips::VImage image =
        empty_libvips_image(ring_.view().width, height_, ring_.view().format);
    if (vips_image_pipeline_array(image.get_image(), VIPS_DEMAND_STYLE_THINSTRIP,
                                  std::array<VipsImage*, 1>{}.data()) != 0 ||
        vips_image_generate(image.get_image(), nullptr, generate, nullptr, this, nullptr) != 0) {
        throw vips::VError();
    }
    // It puts the requests of libvips's threads in order.
    return image.sequential(vips::VImage::option()->set("tile_height", rows_per_pull));
}

int RowPipe::generate(VipsRegion* region, void* /*sequence*/, void* pipe, void* /*unused*/,
                      gboolean* /*stop*/) {
    return static_cast<RowPipe*>(pipe)->pull(*region) ? 0 : -1;
}

std::byte* RowPipe::place_of(std::int64_t row) const {
    const ImageView& ring = ring_.view();
    return ring_.bytes().data() + row % ring.height * row_bytes(ring.width, ring.format);
}

bool RowPipe::push(const ConstImageView& rows) {
    const std::int64_t bytes = row_bytes(rows.width, rows.format);
    for (std::int64_t done = 0; done < rows.height;) {
        std::unique_lock lock(mutex_);
        const auto room = [&] { return ring_.view().height - (pushed_ - pulled_); };
        changed_.wait(lock, [&] { return is_closed_ || room() > 0; });
        if (is_closed_) {
            return false;
        }
        for (; done < rows.height && room() > 0; ++done) {
            std::memcpy(place_of(pushed_++),
                        static_cast<const std::byte*>(rows.data) + done * bytes, bytes);
        }
        changed_.notify_all();
    }
    return true;
}

bool RowPipe::pull(VipsRegion& region) {
    const VipsRect& wanted = region.valid;
    std::unique_lock lock(mutex_);
    if (wanted.top != pulled_ || wanted.width != ring_.view().width ||
        wanted.height > rows_per_pull) {
        vips_error("polyglaze", "%s", "the encoder does not read from the top down");
        return false;
    }
    changed_.wait(lock, [&] { return is_closed_ || pushed_ - pulled_ >= wanted.height; });
    if (is_closed_) {
        return false;
    }
    for (int row = 0; row < wanted.height; ++row) {
        std::memcpy(VIPS_REGION_ADDR(&region, 0, wanted.top + row), place_of(pulled_++),
                    VIPS_REGION_SIZEOF_LINE(&region));
    }
    changed_.notify_all();
    return true;
}

void RowPipe::close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
}

}  // namespace polyglaze::cli
