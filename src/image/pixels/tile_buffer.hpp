#pragma once

#include <optional>

#include "image/pixels/layout.hpp"
#include "runtime/memory/buffer.hpp"

// A rectangle of an image in device memory, and where its pixels lie there.

namespace polyglaze::image {

/// The part of an image that a buffer holds.
struct TileBuffer {
    runtime::BufferPtr buffer;
    Rect rect;
    std::optional<NativeView> external;  ///< Set if the memory is the application's.
    runtime::BufferPtr page_table;       ///< If set, the buffer holds pages of the image.
    bool is_in_place = false;            ///< Whether the host's copy is the image's own memory.
    std::int64_t row_stride = 0;         ///< In bytes. 0 stands for packed rows.

    /// The rows of `rect` that have been written, if not all have. Reads are clamped to them.
    std::optional<Rect> filled = std::nullopt;
};

/// A new tile buffer. It is large enough for `capacity` too, so that all tiles ask the pool for
/// the same size. With `pinned_for`, its copy on the host is in that device's pinned memory.
TileBuffer make_tile_buffer(const Packing& packing, const Rect& rect, const Size& capacity = {},
                            runtime::DevicePtr pinned_for = nullptr);

/// Sets the buffer's first `bytes` to zero, on the host.
void fill_with_zeros(const runtime::BufferPtr& buffer, std::uint64_t bytes);

/// Where a tile buffer's pixels lie in its memory: the pixel (0, 0) of the whole image would start
/// at `x` and `y`, and each row lies `row_step` after the one above. A texture counts in texels. A
/// buffer counts in bytes, and has no `y`.
struct Addressing {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t row_step = 0;

    // For a strided packing.
    std::int64_t pixel_step = 0;
    std::int64_t channel_step = 0;
};

Addressing addressing_of(const TileBuffer& tile, const Packing& packing);

/// The texels of a tile buffer that hold `area`.
hal::Viewport viewport_of(const TileBuffer& tile, const Packing& packing, const Rect& area);

}  // namespace polyglaze::image
