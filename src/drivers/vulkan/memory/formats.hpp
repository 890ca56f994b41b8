#pragma once

#include "drivers/vulkan/api.hpp"
#include "polyglaze/pixels.hpp"

// The formats of images that the driver reads and writes.

namespace polyglaze::vulkan {

struct ImageFormat {
    VkFormat format;

    /// The same without the sRGB curve. A view of this format sees the values as they are stored.
    VkFormat unconverted;

    /// The same again, with red first. It holds the same bytes, and shaders see them in order.
    VkFormat plain;

    SampleType type;  ///< The narrowest that holds its values.
    int channels;
    std::uint32_t texel_bytes;

    bool is_srgb() const { return format != unconverted; }
    bool is_bgr() const { return unconverted != plain; }
};

/// Raises `unsupported` if it is none of those.
const ImageFormat& image_format(std::uint32_t format);

/// The format of our own textures of such pixels. Raises `unsupported` if there is none.
const ImageFormat& image_format(SampleType type, int channels);

}  // namespace polyglaze::vulkan
