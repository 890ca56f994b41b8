#include "image/plan/cost/block_choice.hpp"

#include <algorithm>
#include <bit>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

bool reads_mostly_vertically(const Reach& reach) {
    return reach.y > 0 && reach.y >= reach.x;
}

BlockShape sweep_block(const hal::Description& device, const Reach& direct_reach,
                       std::int64_t min_groups) {
    const std::uint64_t cache_bytes = device.l2_cache_bytes / heuristics::cpu_cache_parts;
    std::int64_t width = heuristics::cpu_column_width;
    if (reads_mostly_vertically(direct_reach) && direct_reach.is_bounded()) {
        // The rows that are read again should stay in the cache.
        const std::uint64_t column_bytes = (2 * direct_reach.y + 1) * bytes_per_cell;
        width = std::clamp(static_cast<std::int64_t>(std::bit_floor(cache_bytes / column_bytes)),
                           heuristics::cpu_min_width_for_vertical_reads, width);
    }
    return {.size = {width, 1},
            .runs_as_loop = true,
            .is_vectorized = true,
            .max_unrolled_halo = heuristics::max_unrolled_halo,
            .cache_bytes = cache_bytes,
            .max_column_rows = max_image_edge,
            .min_groups = min_groups};
}

}  // namespace

BlockShape choose_block(const hal::Description& device, const Reach& direct_reach) {
    const auto compute_units = static_cast<std::int64_t>(device.limits.compute_units);
    const std::int64_t min_groups =
        heuristics::groups_per_compute_unit * std::max<std::int64_t>(compute_units, 1);
    if (device.runs_groups_as_loops) {
        return sweep_block(device, direct_reach, min_groups);
    }
    const std::uint64_t invocations =
        std::bit_floor(std::min(heuristics::gpu_invocations, device.limits.max_group_size));
    const Size size = heuristics::gpu_block;
    return {.size = size,
            .invocations = static_cast<std::int64_t>(invocations),
            .max_column_rows = size.height,
            .min_groups = min_groups};
}

}  // namespace polyglaze::image
