#include "image/plan/window_groups.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

using Algorithm = WindowGroup::Algorithm;

constexpr std::int64_t max_channels = 4;
constexpr std::int64_t word_bytes = 4;

/// A bound on the words of shared memory that a radix selection takes for each pixel of its run.
constexpr std::int64_t radix_words_per_pixel = 21;

std::int64_t words_in(std::uint64_t bytes) {
    return static_cast<std::int64_t>(bytes) / word_bytes;
}

std::int64_t power_of_two_in(std::int64_t number) {
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(number)));
}

/// The most invocations, up to `wanted`, that a work group can have.
std::int64_t fitting_invocations(std::int64_t wanted, std::int64_t words_for_each,
                                 const DeviceLimits& limits) {
    const std::int64_t fitting = std::min(words_in(limits.shared_memory) / words_for_each,
                                          static_cast<std::int64_t>(limits.max_group_size));
    return std::min(wanted, power_of_two_in(fitting));
}

/// An invocation shares its band's cells and two summaries of them. One more covers the padding.
constexpr std::int64_t cells_of_invocation = band_pixels + 2;
constexpr std::int64_t padded_cells_of_invocation = cells_of_invocation + 1;

/// The cells must fit the limit as floats, since not every pass can be narrowed.
std::int64_t channels_per_cell(std::int64_t invocations, std::int64_t sample_bytes,
                               const hal::Description& device) {
    const std::int64_t preferred = static_cast<std::int64_t>(device.preferred_shared_memory) /
                                   (invocations * cells_of_invocation * sample_bytes);
    const std::int64_t allowed =
        words_in(device.limits.shared_memory) / (invocations * padded_cells_of_invocation);
    const std::int64_t wanted =
        std::clamp(preferred, heuristics::min_channels_per_cell, max_channels);
    return power_of_two_in(std::min(wanted, allowed));
}

/// A window that has no reach along the columns gives each invocation a band of columns.
std::optional<WindowGroup> group_for_bands(const Reach& halo, std::int64_t sample_bytes,
                                           const hal::Description& device) {
    const std::int64_t columns_for_each = halo.y == 0 ? band_pixels : 1;
    const std::int64_t wanted = power_of_two_in(
        std::clamp(heuristics::band_columns_per_halo * halo.x / columns_for_each,
                   heuristics::min_band_invocations, heuristics::max_band_invocations));
    const std::int64_t invocations =
        fitting_invocations(wanted, padded_cells_of_invocation, device.limits);
    if (invocations < band_pixels ||
        invocations * columns_for_each < heuristics::min_band_columns_per_halo * halo.x) {
        return std::nullopt;
    }
    const std::int64_t resident = sample_bytes < word_bytes
                                      ? heuristics::resident_narrow_band_invocations
                                      : heuristics::resident_band_invocations;
    return WindowGroup{.invocations = invocations,
                       .resident = std::max<std::int64_t>(resident / invocations, 1),
                       .channels_per_cell = channels_per_cell(invocations, sample_bytes, device),
                       .sample_bytes = sample_bytes,
                       .max_bands_of_column = halo.y == 0 ? 0 : (2 * halo.y + 1) / band_pixels - 1};
}

std::optional<WindowGroup> group_for_bit_planes(const Reach& halo, bool has_levels,
                                                const DeviceLimits& limits) {
    if (std::max(halo.x, halo.y) > heuristics::max_bit_plane_halo) {
        return std::nullopt;
    }
    // Floats have one more plane, which marks the numbers among them.
    const std::int64_t planes = max_channels * (rank_key_bits(has_levels) + (has_levels ? 0 : 1));
    for (const std::int64_t width : heuristics::bit_plane_tile_widths) {
        const BitPlaneTile tile{width, halo.x, 2 * halo.y < 16 ? 16 : 32};
        if (planes * tile.words_per_plane() + 2 * max_channels <= words_in(limits.shared_memory)) {
            return WindowGroup{
                .algorithm = Algorithm::bit_planes,
                .invocations = fitting_invocations(heuristics::bit_plane_invocations, 1, limits),
                .tile = tile};
        }
    }
    return std::nullopt;
}

WindowGroup group_for_radix_runs(const Reach& halo, const DeviceLimits& limits) {
    const std::int64_t wanted =
        power_of_two_in(std::clamp(heuristics::rank_run_per_halo * halo.x, heuristics::min_rank_run,
                                   heuristics::max_rank_run));
    return {.algorithm = Algorithm::radix_runs,
            .invocations = fitting_invocations(wanted, radix_words_per_pixel, limits)};
}

std::int64_t class_among(std::span<const std::int64_t> halos, std::int64_t radius) {
    const auto halo = std::ranges::lower_bound(halos, radius);
    return halo == halos.end() ? max_window_radius : *halo;
}

}  // namespace

Reach gpu_window_halo(WindowOperation operation, const Reach& reach) {
    static_assert(heuristics::gpu_max_tapped_reach + 1 >= band_pixels);
    const bool is_rank = operation == WindowOperation::rank;
    const std::int64_t max_short =
        is_rank ? heuristics::gpu_max_bisected_reach : heuristics::gpu_max_tapped_reach;
    if (operation == WindowOperation::none || std::max(reach.x, reach.y) <= max_short) {
        return {};
    }
    std::span<const std::int64_t> halos = heuristics::gpu_band_halos;
    if (is_rank) {
        halos = heuristics::gpu_rank_halos;
    }
    return {class_among(halos, reach.x), class_among(halos, reach.y)};
}

std::optional<WindowGroup> choose_window_group(WindowOperation operation, const Reach& halo,
                                               std::int64_t sample_bytes,
                                               const hal::Description& device) {
    if (operation != WindowOperation::rank) {
        return group_for_bands(halo, sample_bytes, device);
    }
    return group_for_bit_planes(halo, sample_bytes < word_bytes, device.limits)
        .value_or(group_for_radix_runs(halo, device.limits));
}

}  // namespace polyglaze::image
