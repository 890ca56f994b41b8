#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "hal/description.hpp"
#include "image/graph/window.hpp"
#include "image/pixels/geometry.hpp"

// Which kernel slides a window on a GPU, and the shape of its work groups. Both follow from the
// class of the window's reach and from the device's limits. codegen/windows has the kernels.

namespace polyglaze::image {

/// For a mean, a minimum or a maximum, an invocation holds a *band* of so many pixels in registers.
/// A window must be longer than two bands.
inline constexpr std::int64_t band_pixels = 8;

/// The pixels that a work group ranks by their bit planes, with their halo. A word of a plane has
/// one bit of 32 pixels: of `rows` rows in one or two columns.
struct BitPlaneTile {
    std::int64_t width = 0;  ///< Without the halo.
    std::int64_t halo = 0;   ///< On either side.
    std::int64_t rows = 0;   ///< With the halo. 16 or 32.

    std::int64_t columns_per_word() const { return 32 / rows; }
    std::int64_t words_per_plane() const { return (width + 2 * halo) / columns_per_word(); }
    std::int64_t words_per_window() const { return divide_up(2 * halo + 1, columns_per_word()); }

    bool operator==(const BitPlaneTile& other) const = default;
    static auto fields(auto& self) { return std::tie(self.width, self.halo, self.rows); }
};

struct WindowGroup {
    enum class Algorithm : std::uint8_t {
        bands,       ///< See sliding_bands.hpp.
        bit_planes,  ///< See rank_planes.hpp.
        radix_runs,  ///< See rank_runs.hpp.
    };

    Algorithm algorithm = Algorithm::bands;
    std::int64_t invocations = 1;

    // For bands.
    std::int64_t resident = 1;           ///< The groups that a compute unit should hold at once.
    std::int64_t channels_per_cell = 1;  ///< Those of a pixel that are in shared memory at once.
    std::int64_t sample_bytes = 4;  ///< Their expected size there, after the compiler's narrowing.
    std::int64_t max_bands_of_column = 0;  ///< The whole bands in the tallest window of the class.

    BitPlaneTile tile;  ///< For bit planes.

    bool operator==(const WindowGroup& other) const = default;

    static auto fields(auto& self) {
        return std::tie(self.algorithm, self.invocations, self.resident, self.channels_per_cell,
                        self.sample_bytes, self.max_bands_of_column, self.tile);
    }
};

/// The bits of the keys by which samples are ranked. `has_levels` is `SampleLevels::are_known`.
constexpr std::int64_t rank_key_bits(bool has_levels) {
    return has_levels ? 16 : 32;
}

/// The class of a window's reach on a GPU, or 0 by 0 if the window is too short to slide there.
Reach gpu_window_halo(WindowOperation operation, const Reach& reach);

/// Returns nothing if the device cannot slide such a window in one kernel. `sample_bytes` is
/// `SampleLevels::sample_bytes`.
std::optional<WindowGroup> choose_window_group(WindowOperation operation, const Reach& halo,
                                               std::int64_t sample_bytes,
                                               const hal::Description& device);

}  // namespace polyglaze::image
