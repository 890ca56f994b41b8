#include "image/plan/block_shape.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace polyglaze::image {
namespace {

constexpr std::int64_t bytes_per_cell = 16;
constexpr std::array<std::int64_t, 4> halos{0, 2, 8, 32};

/// Four pixels for each invocation. The first that fits is taken, as the wider wastes less.
constexpr std::array<Size, 5> gpu_blocks{{{128, 4}, {64, 8}, {32, 16}, {16, 32}, {8, 64}}};
constexpr std::uint64_t gpu_invocations = 128;

/// A CPU fetches ahead along a row, but its rings should stay in the core's cache.
constexpr std::array<Size, 4> cpu_blocks{{{4096, 1}, {256, 1}, {128, 1}, {64, 1}}};
constexpr std::uint64_t least_cpu_shared_bytes = 256 << 10;
constexpr std::uint64_t most_cpu_shared_bytes = 320 << 10;
constexpr std::int64_t vector_lanes = 16;

/// A pass of its own costs less than computing each of a nested ring's cells this often.
constexpr std::int64_t most_repeats = 2;

std::optional<std::int64_t> halo_for(std::int64_t distance) {
    const auto* halo = std::ranges::lower_bound(halos, distance);
    return halo == halos.end() ? std::nullopt : std::optional(*halo);
}

bool fits(std::span<const LineBuffer> rings, const BlockShape& block, std::uint64_t budget) {
    std::int64_t cells = 0;
    for (const LineBuffer& ring : rings) {
        cells += ring.size(block).pixels();
        const std::int64_t width = with_halo(block.size, ring.margin).width;
        if (ring.is_nested && width > most_repeats * block.size.width) {
            return false;
        }
    }
    return static_cast<std::uint64_t>(cells * bytes_per_cell) <= budget;
}

std::optional<Size> first_to_fit(std::span<const Size> sizes, std::span<const LineBuffer> rings,
                                 BlockShape block, std::uint64_t budget) {
    for (const Size& size : sizes) {
        block.size = size;
        if (fits(rings, block, budget)) {
            return size;
        }
    }
    return std::nullopt;
}

std::optional<Size> gpu_block_for(std::span<const LineBuffer> rings, const Reach& unstaged,
                                  const BlockShape& block, const hal::Description& device) {
    // Reads above and below hit the cache only if the block is tall.
    const auto sizes = std::span(gpu_blocks).subspan(unstaged.y > 0 ? 2 : 0);
    const std::uint64_t most = device.limits.shared_memory;
    const auto size =
        first_to_fit(sizes, rings, block, std::min(most, device.preferred_shared_memory));
    // Few resident groups are better than no ring, but not than a pass for each ring.
    const bool is_nested = std::ranges::any_of(rings, &LineBuffer::is_nested);
    return size || is_nested ? size : first_to_fit(gpu_blocks, rings, block, most);
}

std::optional<Size> cpu_block_for(std::span<const LineBuffer> rings, const Reach& unstaged,
                                  const BlockShape& block, const hal::Description& device) {
    // Rows that are read again from device memory should stay in the cache too.
    const auto sizes =
        std::span(cpu_blocks).subspan(unstaged.y > 0 && unstaged.is_bounded() ? 1 : 0);
    return first_to_fit(sizes, rings, block,
                        std::min(device.limits.shared_memory, most_cpu_shared_bytes));
}

/// A column starts by staging the rows above it, so a long one wastes less.
std::int64_t most_rows_for(std::span<const LineBuffer> rings, const BlockShape& block,
                           const hal::Description& device) {
    std::int64_t margin = 0;
    for (const LineBuffer& ring : rings) {
        margin = std::max(margin, ring.margin.y);
    }
    if (block.is_loop) {
        return std::max<std::int64_t>(32, 64 * margin);
    }
    // llvmpipe ends all of an invocation's loops after 65,535 turns in all.
    const std::int64_t most = device.kind == DeviceKind::cpu ? 2 * block.size.height : 16 * margin;
    return margin == 0 ? block.size.height : std::max(block.size.height, most);
}

}  // namespace

Size LineBuffer::size(const BlockShape& block) const {
    const std::int64_t width = with_halo(block.size, margin).width;
    const auto rows = static_cast<std::uint64_t>(block.size.height + 2 * halo.y);
    // An odd length spreads a column over the sets of a CPU's cache, or the banks of a GPU's
    // memory.
    const std::int64_t length = block.is_loop ? (divide_up(width, vector_lanes) | 1) * vector_lanes
                                              : width + (is_nested ? 1 : 0);
    return {length, static_cast<std::int64_t>(std::bit_ceil(rows))};
}

std::optional<Reach> halo_for(const Reach& reach) {
    const auto x = halo_for(reach.x);
    const auto y = halo_for(reach.y);
    return x && y ? std::optional(Reach{*x, *y}) : std::nullopt;
}

std::int64_t least_reach_in(std::int64_t halo) {
    return halo == 0 ? 0 : *std::prev(std::ranges::find(halos, halo)) + 1;
}

std::optional<BlockShape> choose_block(std::span<const LineBuffer> rings,
                                       const hal::Description& device, const Reach& unstaged) {
    const DeviceLimits& limits = device.limits;
    BlockShape block;
    block.is_loop = runs_groups_as_loops(device);
    block.invocations = block.is_loop ? vector_lanes
                                      : static_cast<std::int64_t>(std::bit_floor(
                                            std::min(gpu_invocations, limits.max_group_size)));
    block.enough_groups =
        8 * static_cast<std::int64_t>(std::max<std::uint64_t>(limits.compute_units, 1));

    const std::optional<Size> size = block.is_loop ? cpu_block_for(rings, unstaged, block, device)
                                                   : gpu_block_for(rings, unstaged, block, device);
    if (!size) {
        return std::nullopt;
    }
    block.size = *size;
    block.most_rows = most_rows_for(rings, block, device);
    return block;
}

/// A CPU driver that offers only a GPU's shared memory also runs invocations as a GPU does.
bool runs_groups_as_loops(const hal::Description& device) {
    return device.kind == DeviceKind::cpu && device.limits.shared_memory >= least_cpu_shared_bytes;
}

void lengthen_for_tally(BlockShape& block, const hal::Description& device) {
    // Few for a CPU, for the sake of llvmpipe's limit on loops.
    const std::int64_t rows = device.kind == DeviceKind::cpu ? 8 : 128;
    block.most_rows = std::max(block.most_rows, rows);
}

}  // namespace polyglaze::image
