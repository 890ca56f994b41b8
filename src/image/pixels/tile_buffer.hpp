#pragma once

#include <optional>

#include "image/pixels/layout.hpp"
#include "runtime/memory/buffer.hpp"

namespace polyglaze::image {

/// The part of an image that a buffer holds.
struct TileBuffer {
    runtime::BufferPtr buffer;
    Rect rect;
    std::optional<NativeView> external;  ///< How it lies in the application's object, if it does.
    runtime::BufferPtr page_table;       ///< If set, the buffer holds pages of the image.
    bool is_in_place = false;            ///< Whether the host's copy is the image's own memory.
};

/// A new buffer, with room for at least `capacity` pixels so that the pool finds sizes alike.
TileBuffer make_tile_buffer(const Packing& packing, const Rect& rect, const Size& capacity = {},
                            runtime::DevicePtr pinned_for = nullptr);

/// Its first `bytes`, on the host.
void fill_with_zeros(const runtime::BufferPtr& buffer, std::uint64_t bytes);

/// Where a piece's pixels lie in its memory: the pixel (0, 0) of the whole image would start at
/// `x` and `y`, and each row lies `row_step` after the one above. A texture counts in texels. A
/// buffer counts in bytes, and has no `y`.
struct Addressing {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t row_step = 0;
};

Addressing addressing_of(const TileBuffer& piece, const Packing& packing);

/// The texels of a piece that hold `area`.
hal::Viewport viewport_of(const TileBuffer& piece, const Packing& packing, const Rect& area);

}  // namespace polyglaze::image
