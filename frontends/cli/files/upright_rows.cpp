#include "files/upright_rows.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "metadata/exif.hpp"

namespace polyglaze::cli {
namespace {

/// A strip and its rotated copy together fit the smallest memory budget.
constexpr std::int64_t rotated_strip_bytes = 96 << 20;

/// Whether the upright image starts with the last stored row.
bool starts_at_bottom(int orientation) {
    return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

/// Whether the upright image starts with the last stored column.
bool starts_at_right(int orientation) {
    return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}

/// Where a range of stored rows lies in the upright image.
Region upright_region(const Page& page, std::int64_t top, std::int64_t rows) {
    const std::int64_t start = starts_at_bottom(page.orientation) ? page.height - top - rows : top;
    if (swaps_axes(page.orientation)) {
        return {start, 0, rows, page.width};
    }
    return {0, start, page.width, rows};
}

/// The same tightly packed pixels, with the strides that show them upright.
ImageView upright_view(ImageView view, int orientation) {
    auto* corner = static_cast<std::byte*>(view.data);
    view.strides = {.row = row_bytes(view.width, view.format), .pixel = row_bytes(1, view.format)};
    if (starts_at_bottom(orientation)) {
        corner += (view.height - 1) * view.strides.row;
        view.strides.row *= -1;
    }
    if (starts_at_right(orientation)) {
        corner += (view.width - 1) * view.strides.pixel;
        view.strides.pixel *= -1;
    }
    if (swaps_axes(orientation)) {
        std::swap(view.width, view.height);
        std::swap(view.strides.row, view.strides.pixel);
    }
    view.data = corner;
    return view;
}

/// Copies a strided view to packed pixels. It takes a few columns at a time, so that the stored
/// rows that they come from stay in the cache.
template <class Size>
void pack_pixels(const ImageView& from, std::byte* to, Size pixel_size) {
    constexpr std::int64_t columns_at_once = 128;
    const auto [row_stride, pixel_stride, channel_stride] = from.strides;
    for (std::int64_t left = 0; left < from.width; left += columns_at_once) {
        const std::int64_t right = std::min(left + columns_at_once, from.width);
        for (std::int64_t y = 0; y < from.height; ++y) {
            const std::byte* source = static_cast<const std::byte*>(from.data) + y * row_stride;
            std::byte* destination = to + y * from.width * pixel_size;
            for (std::int64_t x = left; x < right; ++x) {
                std::memcpy(destination + x * pixel_size, source + x * pixel_stride, pixel_size);
            }
        }
    }
}

PixelBuffer packed_copy(const ImageView& view) {
    PixelBuffer packed(view.width, view.height, view.format);
    std::byte* const to = packed.bytes().data();
    // A pixel size that is a compile-time constant makes the usual formats much faster to copy.
    switch (const std::int64_t size = row_bytes(1, view.format)) {
        case 1: pack_pixels(view, to, std::integral_constant<std::int64_t, 1>{}); break;
        case 3: pack_pixels(view, to, std::integral_constant<std::int64_t, 3>{}); break;
        case 4: pack_pixels(view, to, std::integral_constant<std::int64_t, 4>{}); break;
        default: pack_pixels(view, to, size);
    }
    return packed;
}

}  // namespace

Region upright_place(const Page& page, std::int64_t area_width, std::int64_t area_height) {
    const std::int64_t x = starts_at_right(page.orientation) ? area_width - page.width : 0;
    const std::int64_t y = starts_at_bottom(page.orientation) ? area_height - page.height : 0;
    if (swaps_axes(page.orientation)) {
        return {y, x, page.height, page.width};
    }
    return {x, y, page.width, page.height};
}

PixelBuffer upright_copy(const ImageView& stored, int orientation) {
    return packed_copy(upright_view(stored, orientation));
}

UprightRows::UprightRows(const Page& page,
                         const std::function<void(const ImageView&)>& read_stored) {
    const std::int64_t row = row_bytes(page.width, page.format);
    const std::int64_t strip_rows = std::max<std::int64_t>(rotated_strip_bytes / row, 1);
    const bool is_one_strip = strip_rows >= page.height;
    if (!is_one_strip) {
        file_ = std::make_unique<os::ScratchFile>();
    }
    for (std::int64_t top = 0; top < page.height; top += strip_rows) {
        const PixelBuffer strip(page.width, std::min(strip_rows, page.height - top), page.format);
        read_stored(strip.view());
        PixelBuffer upright = upright_copy(strip.view(), page.orientation);
        blocks_.push_back({upright_region(page, top, strip.view().height), top * row});
        if (is_one_strip) {
            only_block_ = std::move(upright);
        } else {
            file_->write(top * row, upright.bytes());
        }
    }
}

void UprightRows::read_bytes(std::int64_t offset, char* to, std::int64_t bytes) {
    if (only_block_) {
        std::copy_n(static_cast<const char*>(only_block_->view().data) + offset, bytes, to);
    } else {
        file_->read(offset, std::as_writable_bytes(std::span(to, bytes)));
    }
}

void UprightRows::read(const Region& region, const ImageView& pixels) {
    const std::int64_t pitch = row_bytes(pixels.width, pixels.format);
    std::vector<char> bytes;
    for (const auto& [block, offset] : blocks_) {
        const std::int64_t top = std::max(region.y, block.y);
        const std::int64_t rows = std::min(region.y + region.height, block.y + block.height) - top;
        if (rows <= 0) {
            continue;
        }
        const std::int64_t row = row_bytes(block.width, pixels.format);
        bytes.resize(rows * row);
        read_bytes(offset + (top - block.y) * row, bytes.data(), rows * row);
        char* const corner = static_cast<char*>(pixels.data) + (top - region.y) * pitch +
                             row_bytes(block.x, pixels.format);
        for (std::int64_t y = 0; y < rows; ++y) {
            std::copy_n(&bytes[y * row], row, corner + y * pitch);
        }
    }
}

}  // namespace polyglaze::cli
