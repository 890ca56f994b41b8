#include "image/block_shape.hpp"

#include <array>
#include <bit>

namespace polyglaze::image {
namespace {

constexpr std::int64_t bytes_per_staged_pixel = 16;

/// Several pixels for each invocation, and little enough memory for several groups to be resident.
// clang-format off
constexpr std::array<Size, 12> gpu_blocks{{
    {256, 4}, {128, 8}, {64, 16}, {32, 32}, {16, 64},
    {256, 2}, {128, 4}, {64, 8}, {32, 16}, {16, 32}, {8, 64}, {16, 16}}};
// clang-format on
constexpr std::uint64_t gpu_shared_bytes = 40 << 10;
constexpr std::uint64_t gpu_invocations = 128;

/// On a CPU a group is one thread's loop, and its shared memory should stay in the core's cache.
constexpr std::array<Size, 4> cpu_blocks{{{256, 16}, {128, 32}, {64, 64}, {32, 32}}};
constexpr std::uint64_t cpu_shared_bytes = 256 << 10;

std::optional<std::int64_t> halo_for(std::int64_t distance) {
    for (const std::int64_t halo : {0, 2, 8, 32}) {
        if (distance <= halo) {
            return halo;
        }
    }
    return std::nullopt;
}

std::optional<Size> least_wasteful(std::span<const Size> blocks, std::span<const Reach> halos,
                                   std::uint64_t budget) {
    std::optional<Size> best;
    double least_waste = 0;
    for (const Size& block : blocks) {
        std::int64_t staged = 0;
        for (const Reach& halo : halos) {
            staged += with_halo(block, halo).pixels();
        }
        const double waste = static_cast<double>(staged) / static_cast<double>(block.pixels());
        const bool fits = static_cast<std::uint64_t>(staged * bytes_per_staged_pixel) <= budget;
        if (fits && (!best || waste < least_waste)) {
            best = block;
            least_waste = waste;
        }
    }
    return best;
}

}  // namespace

std::optional<Reach> halo_for(const Reach& reach) {
    const auto x = halo_for(reach.x);
    const auto y = halo_for(reach.y);
    return x && y ? std::optional(Reach{*x, *y}) : std::nullopt;
}

std::optional<BlockShape> choose_block(std::span<const Reach> halos,
                                       const hal::Description& device) {
    const DeviceLimits& limits = device.limits;
    // A CPU driver that offers only a GPU's shared memory also runs invocations as a GPU does.
    const bool loops = device.kind == DeviceKind::cpu && limits.shared_memory >= cpu_shared_bytes;
    const std::uint64_t budget =
        std::min(limits.shared_memory, loops ? cpu_shared_bytes : gpu_shared_bytes);
    const auto invocations = static_cast<std::int64_t>(
        loops ? 1 : std::bit_floor(std::min(gpu_invocations, limits.max_group_size)));

    const auto blocks = loops ? std::span<const Size>(cpu_blocks) : gpu_blocks;
    for (const std::uint64_t bytes : {loops ? budget : device.preferred_shared_memory, budget}) {
        if (const std::optional<Size> block =
                least_wasteful(blocks, halos, std::min(bytes, budget))) {
            return BlockShape{*block, invocations};
        }
    }
    return std::nullopt;
}

}  // namespace polyglaze::image
