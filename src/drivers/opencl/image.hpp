#pragma once

#include <array>
#include <cstdint>

#include "hal/description.hpp"

// OpenCL's own kinds of image, for front ends that need more than a 2D texture.

namespace polyglaze::opencl {

/// Any kind and format of image, in OpenCL's own numbers. It travels through the runtime as the
/// `driver_shape` of a `hal::Texture`.
struct ImageDescriptor {
    std::uint32_t kind = 0;
    std::uint32_t channel_order = 0;
    std::uint32_t channel_type = 0;
    std::array<std::uint64_t, 3> extent{1, 1, 1};  ///< An array's layers take the first free axis.

    static ImageDescriptor from(const hal::Texture::DriverShape& shape) {
        return {static_cast<std::uint32_t>(shape[0]),
                static_cast<std::uint32_t>(shape[1]),
                static_cast<std::uint32_t>(shape[2]),
                {shape[3], shape[4], shape[5]}};
    }

    hal::Texture::DriverShape driver_shape() const {
        return {kind, channel_order, channel_type, extent[0], extent[1], extent[2]};
    }

    bool operator==(const ImageDescriptor& other) const = default;
};

}  // namespace polyglaze::opencl
