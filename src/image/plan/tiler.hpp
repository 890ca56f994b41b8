#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "image/plan/phase.hpp"

namespace polyglaze::image {

struct TileLimits {
    std::int64_t max_edge = 0;  ///< 0 for none.
    std::uint64_t memory = std::numeric_limits<std::uint64_t>::max();
    std::size_t host_threads = 1;
    std::size_t peers = 1;            ///< Devices of a like speed, which share the last phase.
    std::optional<Size> wanted = {};  ///< Of the result, unless that is all of it.
    bool streams = false;             ///< Whether callbacks supply or take the pixels.
};

/// Raises `limit_exceeded` if no tiling fits.
std::vector<Phase> make_phases(const Plan& plan, const hal::Description& device,
                               const TileLimits& limits);

}  // namespace polyglaze::image
