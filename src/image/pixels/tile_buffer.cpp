#include "image/pixels/tile_buffer.hpp"

#include <algorithm>
#include <utility>

#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// Leaves out the channel's stride, which kernels know from the packing.
Strides packed_strides(const TileBuffer& tile, const Packing& packing) {
    const std::int64_t pixel =
        sample_size(packing.format.type) * (packing.planar ? 1 : packing.format.channels);
    return {tile.row_stride != 0 ? tile.row_stride : tile.rect.size().width * pixel, pixel};
}

}  // namespace

TileBuffer make_tile_buffer(const Packing& packing, const Rect& rect, const Size& capacity,
                            runtime::DevicePtr pinned_for) {
    const Size size = rect.size();
    const hal::Texture pixels{static_cast<std::uint64_t>(size.width),
                              static_cast<std::uint64_t>(size.height), packing.format.type,
                              packing.format.channels};
    const std::uint64_t bytes = std::max(packing.bytes(size), packing.bytes(capacity));
    return {std::make_shared<runtime::Buffer>(bytes, std::move(pinned_for), pixels), rect};
}

void fill_with_zeros(const runtime::BufferPtr& buffer, std::uint64_t bytes) {
    const runtime::HostAccess access(runtime::scheduler(),
                                     {buffer, runtime::Mode::overwrite, {0, bytes}});
    std::ranges::fill(access.bytes(), std::byte{});
}

Addressing addressing_of(const TileBuffer& tile, const Packing& packing) {
    const Rect& rect = tile.rect;
    const NativeView view = tile.external.value_or(NativeView{});
    const bool upside_down = view.origin == Origin::bottom_left;
    const std::int64_t direction = upside_down ? -1 : 1;
    const std::int64_t top_row = (upside_down ? rect.size().height - 1 : 0) - direction * rect.top;
    if (packing.storage != Storage::buffer) {
        return {view.x - rect.left * packing.texels_per_pixel(), view.y + top_row, direction};
    }
    const Strides strides = tile.external ? strides_of(view) : packed_strides(tile, packing);
    return {view.offset + top_row * strides.row - rect.left * strides.pixel, 0,
            direction * strides.row, strides.pixel, strides.channel};
}

hal::Viewport viewport_of(const TileBuffer& tile, const Packing& packing, const Rect& area) {
    const Addressing origin = addressing_of(tile, packing);
    const std::int64_t texels = packing.texels_per_pixel();
    const std::int64_t lowest_row = origin.row_step > 0 ? area.top : 1 - area.bottom;
    return {origin.x + area.left * texels, origin.y + lowest_row, area.size().width * texels,
            area.size().height};
}

}  // namespace polyglaze::image
