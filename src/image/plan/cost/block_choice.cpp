#include "image/plan/cost/block_choice.hpp"

#include <algorithm>
#include <bit>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

bool reads_mostly_vertically(const Reach& reach) {
    return reach.y > 0 && reach.y >= reach.x;
}

bool buffers_fit(std::span<const LineBuffer> buffers, const BlockShape& block,
                 std::uint64_t budget) {
    const auto is_mostly_halo = [&](const LineBuffer& buffer) {
        const std::int64_t width = block.size.width + 2 * buffer.margin.x;
        return buffer.is_nested && width > heuristics::max_nested_width_ratio * block.size.width;
    };
    return std::ranges::none_of(buffers, is_mostly_halo) && shared_bytes(buffers, block) <= budget;
}

std::optional<Size> first_to_fit(std::span<const Size> sizes, std::int64_t max_width,
                                 std::span<const LineBuffer> buffers, BlockShape block,
                                 std::uint64_t budget) {
    for (const Size& size : sizes) {
        block.size = size;
        if (size.width <= max_width && buffers_fit(buffers, block, budget)) {
            return size;
        }
    }
    return std::nullopt;
}

std::optional<Size> gpu_block_for(std::span<const LineBuffer> buffers, const Reach& direct_reach,
                                  const BlockShape& block, const hal::Description& device) {
    const std::int64_t max_width = reads_mostly_vertically(direct_reach)
                                       ? heuristics::gpu_width_for_vertical_reads
                                       : max_image_edge;
    const std::uint64_t limit = device.limits.shared_memory;
    // A CPU runs one work group at a time on each core, so it has none to keep resident.
    const std::uint64_t preferred =
        device.kind == DeviceKind::cpu ? limit : std::min(limit, device.preferred_shared_memory);
    const std::optional<Size> size =
        first_to_fit(heuristics::gpu_blocks, max_width, buffers, block, preferred);
    if (size || std::ranges::any_of(buffers, &LineBuffer::is_nested)) {
        return size;
    }
    // Using half or all of the shared memory leaves few work groups resident. That is still better
    // than no line buffer, but worse than giving each of two nested ones its own pass.
    const std::optional<Size> with_half =
        first_to_fit(heuristics::gpu_blocks, max_width, buffers, block, limit / 2);
    return with_half ? with_half
                     : first_to_fit(heuristics::gpu_blocks, max_width, buffers, block, limit);
}

std::int64_t column_rows_for(std::span<const LineBuffer> buffers, const BlockShape& block,
                             const hal::Description& device) {
    std::int64_t margin = 0;
    for (const LineBuffer& buffer : buffers) {
        margin = std::max(margin, buffer.margin.y);
    }
    if (margin > 0 && device.max_loop_iterations != 0) {
        return heuristics::loop_limited_column_blocks * block.size.height;
    }
    return std::max(block.size.height, heuristics::gpu_column_rows_per_halo * margin);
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

std::optional<BlockShape> choose_block(std::span<const LineBuffer> buffers,
                                       const hal::Description& device, const Reach& direct_reach) {
    const auto compute_units = static_cast<std::int64_t>(device.limits.compute_units);
    const std::int64_t min_groups =
        heuristics::groups_per_compute_unit * std::max<std::int64_t>(compute_units, 1);
    if (device.runs_groups_as_loops) {
        return sweep_block(device, direct_reach, min_groups);
    }
    const std::uint64_t invocations =
        std::bit_floor(std::min(heuristics::gpu_invocations, device.limits.max_group_size));
    BlockShape block{.invocations = static_cast<std::int64_t>(invocations),
                     .min_groups = min_groups};
    const std::optional<Size> size = gpu_block_for(buffers, direct_reach, block, device);
    if (!size) {
        return std::nullopt;
    }
    block.size = *size;
    block.max_column_rows = column_rows_for(buffers, block, device);
    return block;
}

}  // namespace polyglaze::image
