#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "base/strided_array.hpp"
#include "hal/description.hpp"
#include "image/pixels/geometry.hpp"
#include "image/pixels/histogram_layout.hpp"
#include "image/pixels/pixel_format.hpp"
#include "polyglaze/native.hpp"
#include "polyglaze/pixels.hpp"
#include "polyglaze/region.hpp"

// How pixels lie in memory: the caller's, with any strides, and the packed form that devices use.

namespace polyglaze::image {

enum class Storage {
    buffer,
    texture,       ///< A texel for each pixel.
    byte_texture,  ///< A texel of bytes for each sample, on a device that lacks the type.
};

/// Tightly packed pixels, interleaved or as one plane after the other.
struct Packing {
    PixelFormat format;
    bool planar = false;
    Storage storage = Storage::buffer;
    std::int64_t bins = 0;  ///< If not 0, the memory holds a histogram of the pixels instead.

    /// Set for the application's buffer if its pixels are not packed or not aligned. Kernels then
    /// move single samples, and take all three strides as arguments.
    bool strided = false;

    bool is_histogram() const { return bins != 0; }

    std::int64_t texels_per_pixel() const {
        return storage == Storage::byte_texture ? format.channels : 1;
    }

    std::uint64_t bytes(const Size& size) const {
        if (is_histogram()) {
            return HistogramLayout::bytes(format.channels * bins);
        }
        return size.pixels() * format.channels * sample_size(format.type);
    }

    bool operator==(const Packing& other) const = default;
};

/// The component of a color that each stored channel holds, such as "bgr" or "ra".
std::string_view stored_components(const PixelFormat& format);

/// The packing nearest to `wanted` that a device can hold.
Packing packing_on(const hal::Description& device, const Packing& wanted);

/// Such as "rgba8" or "planar bgr32f".
std::string describe(const Packing& packing);

/// Raises an error if an image cannot have that size.
void check_size(const Size& size);

/// The region as a rectangle. Raises `invalid_argument` unless it lies in an image of that size.
Rect checked_part(const Size& image, const Region& region);

/// The strides in bytes that the fields of a buffer's view stand for. Here 0 means no bytes.
Strides strides_of(const NativeView& view);

base::StridedArray strided_samples(const Size& size, const PixelFormat& format,
                                   const Strides& strides);

/// The view with its encoding and strides filled in. Raises an error if the view is invalid.
/// The functions below take only such views.
ConstImageView checked(ConstImageView view);

/// The packing that the view's rows are cheapest to copy to: planar for a view of planes, and
/// otherwise interleaved.
Packing packing_for(const ConstImageView& view);

/// A view of pixels that were packed from the whole of `original`.
ConstImageView packed_view(const ConstImageView& original, const Packing& packing,
                           const std::byte* packed);

/// Rows of packed pixels in the caller's memory. There may be gaps between them.
struct RowsInPlace {
    std::span<std::byte> bytes;  ///< From the first pixel to the last. Empty if there are no rows.
    std::int64_t stride = 0;
    bool has_gaps = false;
};

/// The view's own rows for `area`, if a kernel can address them and the pixels of each lie as
/// `pack` would put them.
RowsInPlace rows_in_place(const ConstImageView& view, const Rect& area, const Packing& packing);

// These copy an area of a view to packed memory, and back.
void pack(const ConstImageView& from, const Rect& area, const Packing& packing, std::byte* to);
void unpack(const std::byte* from, const Packing& packing, const Rect& area, const ImageView& to);

/// Whether the ranges of addresses that the two views span overlap.
bool overlap(const ConstImageView& a, const ConstImageView& b);

}  // namespace polyglaze::image
