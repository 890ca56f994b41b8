#pragma once

#include <array>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/passes/unroll.hpp"
#include "image/plan/plan.hpp"

// What a pass's code depends on, and the slots of its arguments. The code is built from this alone
// (build_pass.hpp), so its bytes can identify the program in the cache. It has no names, no indices
// of the graph or the plan, and nothing that an argument can carry: no sizes, exact reaches or
// parameter values. So passes that do the same work share one program.

namespace polyglaze::image {

/// A uniform's place among the words of a launch.
struct UniformSlot {
    std::uint32_t offset = 0;
    std::uint32_t words = 0;

    static auto fields(auto& self) { return std::tie(self.offset, self.words); }
};

/// Where a line buffer's cells lie in shared memory.
struct LineBufferGeometry {
    std::int64_t first_cell = 0;  ///< Is 0 unless all line buffers are in one array.
    std::int64_t width = 0;
    std::int64_t rows = 0;
    std::int64_t margin = 0;  ///< Its columns on either side of the block.

    static auto fields(auto& self) {
        return std::tie(self.first_cell, self.width, self.rows, self.margin);
    }
};

struct PassKernel {
    /// A stored image that the kernel reads or writes.
    struct Image {
        SampleType type = SampleType::f32;
        std::string components;  ///< What each stored channel holds, such as "bgr" or "ra".
        bool planar = false;
        Storage storage = Storage::buffer;
        bool opaque = false;

        std::uint32_t buffer = 0;  ///< The slot of the buffer or the texture.
        UniformSlot rect;          ///< The left, top, right and bottom of the pixels that it holds.

        /// In a buffer: the element at which pixel (0, 0) of the image would start, and the
        /// elements from one row to the next. In a texture: the x and y of that pixel's texel, and
        /// 1 or -1 for the direction of the rows.
        UniformSlot addressing;

        /// If so, the buffer holds frames with some of the image's pages. See `PageCache`.
        bool is_paged = false;
        std::uint32_t page_table = 0;
        UniformSlot size;  ///< Of the whole image, if it is paged.

        /// Whether an element of the buffer is a whole pixel. If not, it is one sample.
        bool has_pixel_elements() const { return !planar && components.size() == 4; }

        static auto fields(auto& self) {
            return std::tie(self.type, self.components, self.planar, self.storage, self.opaque,
                            self.buffer, self.rect, self.addressing, self.is_paged, self.page_table,
                            self.size);
        }
    };

    /// Names pixels that the kernel has: first those of its inputs, then those of its nodes.
    using Producer = std::uint32_t;

    /// How a node reads one of its producers.
    struct Edge {
        enum class Access : std::uint8_t {
            in_place,     ///< Only at the pixel that is being computed.
            anywhere,     ///< At any pixel.
            mapped,       ///< Within a reach of where a map leads.
            direct,       ///< Within a reach. Each read loads or computes a pixel.
            line_buffer,  ///< Within a reach, from shared memory.
        };

        Producer from = 0;
        Access access = Access::in_place;
        UniformSlot reach;

        /// Whether a position must be clamped to the producer's `last_pixel`. Loads clamp by
        /// themselves, so this is only for a producer that depends on its position otherwise.
        bool clamps = false;
        UniformSlot last_pixel;

        std::uint32_t line_buffer = 0;  ///< An index into `line_buffers`.

        // For a map.
        std::array<PixelMap::Axis, 2> axes{};
        bool is_projective = false;
        UniformSlot matrix;
        UniformSlot shift;

        static auto fields(auto& self) {
            return std::tie(self.from, self.access, self.reach, self.clamps, self.last_pixel,
                            self.line_buffer, self.axes, self.is_projective, self.matrix,
                            self.shift);
        }
    };

    /// One step of a color conversion.
    struct Operation {
        color::Operation::Kind kind{};

        /// Whether it may rely on a range of 0..1 and on the precision of bytes.
        bool is_for_bytes = false;

        Producer table = 0;  ///< For a lookup.
        std::vector<UniformSlot> arguments;

        static auto fields(auto& self) {
            return std::tie(self.kind, self.is_for_bytes, self.table, self.arguments);
        }
    };

    /// A filter's stage, or else a color conversion.
    struct Node {
        std::vector<Edge> edges;  ///< A conversion has one. Its operations name their tables.
        bool opaque = false;

        std::shared_ptr<const compiler::Stage> stage;
        base::Digest stage_digest{};  ///< Stands for `stage` in the identity.
        UniformSlot uniforms;         ///< All those of the stage's filter.

        std::vector<Operation> operations;

        static auto fields(auto& self) {
            return std::tie(self.edges, self.opaque, self.stage_digest, self.uniforms,
                            self.operations);
        }
    };

    /// The latest rows of a producer, in shared memory. See `image::LineBuffer`.
    struct LineBuffer {
        Edge edge;

        /// Its geometry is either a part of the code, or else in `geometry_slot`.
        LineBufferGeometry geometry;
        UniformSlot geometry_slot;

        std::array<bool, 2> has_halo{};
        bool fills_another = false;

        /// Whether it is filled by a stage that takes its taps along a row of another line buffer.
        bool is_filled_across = false;

        UniformSlot rows_ahead;

        static auto fields(auto& self) {
            return std::tie(self.edge, self.geometry, self.geometry_slot, self.has_halo,
                            self.fills_another, self.is_filled_across, self.rows_ahead);
        }
    };

    /// How a compute kernel goes through its pixels. See `BlockShape`.
    ///
    /// If a work group runs as a loop, constant sizes would gain it nothing. So the block's width
    /// and the line buffers' geometry are then arguments, and one program serves every reach.
    struct Blocks {
        std::int64_t width = 0;  ///< Is 0 if `width_slot` has it.
        std::int64_t height = 0;
        std::int64_t invocations = 1;
        std::int64_t pixels_per_invocation = 1;
        bool runs_as_loop = false;

        /// For a loop: the length of the one array in which all its line buffers lie.
        std::int64_t shared_cells = 0;

        UniformSlot width_slot;
        UniformSlot area;         ///< The left, top, right and bottom of what is computed.
        UniformSlot column_rows;  ///< The rows of one work group.
        UniformSlot warmup_rows;  ///< How far above its column a work group starts to fill.

        static auto fields(auto& self) {
            return std::tie(self.width, self.height, self.invocations, self.pixels_per_invocation,
                            self.runs_as_loop, self.shared_cells, self.width_slot, self.area,
                            self.column_rows, self.warmup_rows);
        }
    };

    bool draws() const { return output.storage != Storage::buffer; }
    bool counts_histogram() const { return histogram_counters != 0; }

    /// Bytes that differ between any two kernels with different code or slots.
    std::string identity() const;

    std::vector<Image> inputs;  ///< In the order of `Pass::inputs`.
    std::vector<Node> nodes;    ///< In the order of `Pass::computed`.
    Producer result = 0;
    Image output;

    Blocks blocks;                         ///< Not for a kernel that draws.
    std::vector<LineBuffer> line_buffers;  ///< In the order of `Pass::line_buffers`.
    std::vector<ir::LikelyValues> unrolled_reaches;

    /// If not 0, the output is a histogram, which is counted in so many words of shared memory.
    std::int64_t histogram_counters = 0;
    UniformSlot bins;

    // The sizes of a launch's arguments.
    std::uint32_t buffer_count = 0;
    std::uint32_t word_count = 0;
};

/// Whether kernels count histograms on a device. If not, they store pixels and the host counts
/// those. A CPU gains nothing from atomics, and vectorized code has none.
bool can_count_histogram(const hal::Description& device);

/// The geometry of one of a pass's line buffers. Allocates nothing.
LineBufferGeometry geometry_of(const Pass& pass, std::size_t line_buffer);

/// Builds no IR. The result serves every graph that has the plan's shape.
PassKernel describe_kernel(const Plan& plan, const Graph& graph, const Pass& pass);

}  // namespace polyglaze::image
