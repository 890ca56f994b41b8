#pragma once

#include <string>
#include <tuple>

#include "image/graph/indexed_graph.hpp"

// How a pass divides its pixels among work groups.

namespace polyglaze::image {

/// A work group takes a column of the image and moves down it one block at a time. So the rows
/// above and below a block enter a line buffer once, and not once for each block.
struct BlockShape {
    Size size;  ///< Both edges are powers of two. For a loop: the widest column, and the rows of a
                ///< step.

    /// Of one work group. A group that runs as a loop has one.
    std::int64_t invocations = 1;

    /// With line buffers: the neighboring pixels that one invocation computes together.
    std::int64_t pixels_per_invocation = 1;

    // For a GPU's pass without line buffers. See patch_loops.hpp.

    /// The columns and rows of pixels that one invocation computes together.
    Size patch{1, 1};
    /// Inside the image, a patch's pixels lie side by side until they fill stores of so many bytes:
    /// a power of two up to 16. With 0, the kernel has no version for the interior.
    std::int64_t access_bytes = 0;
    /// Whether an invocation keeps its work on an input's rows for its next block. See
    /// `ir::reuse_rows`.
    bool reuses_rows = false;

    /// Whether the work group is one thread's loop on a CPU. See sweep.hpp.
    bool runs_as_loop = false;
    bool is_vectorized = false;  ///< Only for a loop.

    /// Loops over the taps of a line buffer are unrolled if its halo is at most this. 0 for none.
    std::int64_t max_unrolled_halo = 0;

    // For a sweep on a GPU. See group_sweep.hpp.
    std::int64_t max_window_rows = 0;  ///< The earlier rows that a window keeps in registers.
    bool overlays_buffers = false;     ///< Saves shared memory, but takes more barriers.
    bool tries_opaque = false;         ///< Whether it may have a faster version for opaque pixels.
    std::int64_t early_loads = 0;      ///< The words that an invocation loads a step ahead.

    /// The work groups that should fit the registers of a compute unit. 0 leaves that open.
    std::int64_t resident_groups = 0;

    /// A loop narrows its column until the line buffers take about this much.
    std::uint64_t cache_bytes = 0;

    std::int64_t max_column_rows = 1;
    std::int64_t min_groups = 1;  ///< Columns are shortened until a launch has so many groups.

    bool operator==(const BlockShape& other) const = default;

    static auto fields(auto& self) {
        return std::tie(self.size.width, self.size.height, self.invocations,
                        self.pixels_per_invocation, self.patch.width, self.patch.height,
                        self.access_bytes, self.reuses_rows, self.runs_as_loop, self.is_vectorized,
                        self.max_unrolled_halo, self.max_window_rows, self.overlays_buffers,
                        self.tries_opaque, self.early_loads, self.resident_groups, self.cache_bytes,
                        self.max_column_rows, self.min_groups);
    }
};

/// A cell of a line buffer holds a pixel, in at most four floats.
inline constexpr std::int64_t bytes_per_cell = 4 * sizeof(float);

/// Halves a patch, rows first, until it has at most so many pixels, or only one.
Size halved_to(Size patch, std::int64_t max_pixels);

/// Such as "blocks of 32x16, 128 invocations of 4 pixels, in columns of up to 128 rows".
std::string describe(const BlockShape& block);

}  // namespace polyglaze::image
