#pragma once

#include <string>

#include "image/plan/plan.hpp"

// How much of a device's memory a plan's images take.

namespace polyglaze::image {

inline bool uses_host_memory(const hal::Description& device) {
    return device.kind == DeviceKind::cpu || device.limits.unified_memory;
}

/// The size of the pool's block for so many pixels of an image.
std::uint64_t block_bytes(const StoredImage& image, const Size& size);

/// Whether so many pixels of an image fit one of the device's buffers or textures.
bool fits_one_buffer(const StoredImage& image, const Size& size, const hal::Description& device);

/// The limits behind `fits_one_buffer`, for error messages.
std::string describe_largest_buffer(const hal::Description& device);

/// Whether the images that a plan keeps whole fit into `budget`, with some left for tiles.
bool whole_images_fit(const Plan& plan, const Graph& graph, const hal::Description& device,
                      std::uint64_t budget);

/// What those images leave of `budget`. Raises `limit_exceeded` if they do not fit.
std::uint64_t memory_for_tiles(const Plan& plan, const Graph& graph, const hal::Description& device,
                               std::uint64_t budget);

}  // namespace polyglaze::image
