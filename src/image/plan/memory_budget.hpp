#pragma once

#include <string>
#include <vector>

#include "image/plan/plan.hpp"

// What a plan's images take of a device's memory.

namespace polyglaze::image {

/// Of the pool's block for so much of a slot.
std::uint64_t block_bytes(const Slot& slot, const Size& size);

bool fits_one_buffer(const Slot& slot, const Size& size, const hal::Description& device);
std::string describe_largest_buffer(const hal::Description& device);

/// For the output of each phase, the results of earlier ones that nothing needs after it.
BySlot<std::vector<std::size_t>> last_needs(const Plan& plan);

/// Whether the images that a plan makes whole fit into `memory`, with some left for tiles.
bool wholes_fit(const Plan& plan, const hal::Description& device, std::uint64_t memory);

/// What is left of `limit` beside those images. Raises `limit_exceeded` if they do not fit.
std::uint64_t memory_for_tiles(const Plan& plan, const hal::Description& device,
                               std::uint64_t limit);

}  // namespace polyglaze::image
