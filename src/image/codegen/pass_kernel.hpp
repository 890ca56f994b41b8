#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/passes/unroll/unroll.hpp"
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

struct PassKernel {
    /// A stored image that the kernel reads or writes.
    struct Image {
        SampleType type = SampleType::f32;
        std::string components;  ///< What each stored channel holds, such as "bgr" or "ra".
        bool planar = false;
        Storage storage = Storage::buffer;
        bool opaque = false;

        /// Whether the code packs a pixel's integers into words. On a CPU the compiler decides
        /// that.
        bool packs_integers = true;

        std::uint32_t buffer = 0;  ///< The slot of the buffer or the texture.
        UniformSlot rect;          ///< The left, top, right and bottom of the pixels that it holds.

        /// In a buffer: the element at which pixel (0, 0) of the image would start, and the
        /// elements from one row to the next. In a texture: the x and y of that pixel's texel, and
        /// 1 or -1 for the direction of the rows.
        UniformSlot addressing;
        /// If it has words, the image is strided. They are the elements from one pixel to the next,
        /// and from one channel to the next.
        UniformSlot strides;
        /// If it has a word, a CPU prefetches so many bytes ahead, which is in the next row.
        UniformSlot prefetch;

        /// If so, the buffer holds frames with some of the image's pages. See `PageCache`.
        bool is_paged = false;
        std::uint32_t page_table = 0;
        UniformSlot size;  ///< Of the whole image, if it is paged.

        bool is_strided() const { return strides.words != 0; }

        /// Whether an element of the buffer is a whole pixel. If not, it is one sample.
        bool has_pixel_elements() const {
            return !planar && !is_strided() && components.size() == 4;
        }

        static auto fields(auto& self) {
            return std::tie(self.type, self.components, self.planar, self.storage, self.opaque,
                            self.packs_integers, self.buffer, self.rect, self.addressing,
                            self.strides, self.prefetch, self.is_paged, self.page_table, self.size);
        }
    };

    /// Names pixels that the kernel has: first those of its inputs, then those of its nodes.
    using Producer = std::uint32_t;

    /// How a node reads one of its producers.
    struct Edge {
        enum class Access : std::uint8_t {
            in_place,  ///< Only at the pixel that is being computed.
            anywhere,  ///< At any pixel.
            mapped,    ///< Within a reach of where a map leads.
            nearby,    ///< Within a reach.
        };

        Producer from = 0;
        Access access = Access::in_place;
        UniformSlot reach;
        /// For an edge that is line-buffered or mapped: whether the reach along each axis is above
        /// 0.
        std::array<bool, 2> has_reach{};

        /// Whether a position must be clamped to the producer's `last_pixel`. Loads clamp by
        /// themselves, so this is only for a producer that depends on its position otherwise.
        bool clamps = false;
        UniformSlot last_pixel;

        /// For a line buffer on a GPU: the shortest reach that the kernel serves along each axis,
        /// and whether that is the only one.
        std::array<std::int64_t, 2> least_reach{};
        bool has_constant_reach = false;

        /// An index into `Sweep::loops`. Without it, each read loads or computes a pixel.
        std::optional<std::uint32_t> line_buffer;
        std::uint32_t number = 0;  ///< Tells it from the other edges that its `RowLoop` reads.

        // For a map.
        std::array<PixelMap::Axis, 2> axes{};
        std::array<PixelMap::Steps, 2> steps{};
        bool is_projective = false;
        UniformSlot matrix;
        UniformSlot shift;

        /// Makes it a mapped edge. Its slots are not set.
        void follow_map(const Footprint& footprint);

        bool scales(std::size_t axis) const { return axes.at(axis) == PixelMap::Axis::scaled; }
        bool is_exact(std::size_t axis) const { return steps.at(axis) != PixelMap::Steps{}; }

        static auto fields(auto& self) {
            return std::tie(self.from, self.access, self.reach, self.has_reach, self.least_reach,
                            self.has_constant_reach, self.number, self.clamps, self.last_pixel,
                            self.line_buffer, self.axes, self.steps, self.is_projective,
                            self.matrix, self.shift);
        }
    };

    /// One step of a color conversion.
    struct Operation {
        color::Operation::Kind kind{};

        /// On a CPU, for an sRGB curve right after a load or before a store of integers: their
        /// bits. The curve may then rely on a range of 0..1, and need be no more precise than they
        /// are. On a GPU, for a premultiplication that is to multiply bytes as integers: 8.
        int sample_bits = 0;
        bool may_be_piecewise = false;  ///< See piecewise_srgb.hpp.

        Producer table = 0;  ///< For a lookup.
        std::vector<UniformSlot> arguments;

        static auto fields(auto& self) {
            return std::tie(self.kind, self.sample_bits, self.may_be_piecewise, self.table,
                            self.arguments);
        }
    };

    /// A filter's stage, or else a color conversion.
    struct Node {
        std::vector<Edge> edges;  ///< A conversion has one. Its operations name their tables.
        bool opaque = false;

        /// Whether its alpha is a weighted mean. A CPU rounds that to 1 if it is very near.
        bool averages_alpha = false;
        std::shared_ptr<const compiler::Stage> stage;
        base::Digest stage_digest{};  ///< Stands for `stage` in the identity.
        UniformSlot uniforms;         ///< All those of the stage's filter.

        std::vector<Operation> operations;

        static auto fields(auto& self) {
            return std::tie(self.edges, self.opaque, self.averages_alpha, self.stage_digest,
                            self.uniforms, self.operations);
        }
    };

    /// How a GPU's compute kernel goes through its pixels. See `BlockShape`.
    struct Blocks {
        std::int64_t width = 0;
        std::int64_t height = 0;
        std::int64_t invocations = 1;
        std::int64_t pixels_per_invocation = 1;
        std::int64_t patch_width = 1;
        std::int64_t patch_height = 1;
        std::int64_t access_bytes = 0;
        std::int64_t early_loads = 0;
        bool reuses_rows = false;
        bool has_one_block = false;  ///< Whether a work group's column never has more.
        UniformSlot area;            ///< The left, top, right and bottom of what is computed.
        UniformSlot column_rows;     ///< The rows of one work group.

        static auto fields(auto& self) {
            return std::tie(self.width, self.height, self.invocations, self.pixels_per_invocation,
                            self.patch_width, self.patch_height, self.access_bytes,
                            self.early_loads, self.reuses_rows, self.has_one_block, self.area,
                            self.column_rows);
        }
    };

    /// See `image::RowLoop`.
    struct RowLoop {
        std::vector<Producer> outputs;  ///< They all have one size, and one `RingGeometry`.
        std::vector<Edge> reads;        ///< The edges that it reads from line buffers.
        std::uint32_t leader = 0;

        // For a loop that fills a line buffer.
        UniformSlot size;                  ///< Of the outputs' images.
        bool depends_on_position = false;  ///< Only for a GPU. See `Edge::clamps`.

        // On a CPU, its `RingGeometry` is in the arguments, so that one program serves every reach.
        bool is_padded = false;  ///< If not, its readers clamp their columns.
        UniformSlot lead;
        UniformSlot rows;
        UniformSlot margin;
        UniformSlot span;
        UniformSlot stride;
        UniformSlot cells;  ///< The length of each channel's array.

        /// Whether all that it does is to take its output from an earlier loop.
        bool only_copies() const { return !reads.empty() && reads[0].from == outputs[0]; }

        std::size_t index_of(Producer producer) const {
            return std::ranges::find(outputs, producer) - outputs.begin();
        }

        static auto fields(auto& self) {
            return std::tie(self.outputs, self.reads, self.leader, self.is_padded, self.size,
                            self.depends_on_position, self.lead, self.rows, self.margin, self.span,
                            self.stride, self.cells);
        }
    };

    /// See `image::Sweep`.
    struct Sweep {
        std::vector<RowLoop> loops;

        /// Whether it has a version for opaque pixels. See row_loops.hpp and group_loops.hpp.
        bool tries_opaque = false;

        // On a GPU, which has `Blocks` too.
        SweepLayout layout;
        std::int64_t resident_groups = 0;
        UniformSlot warmup_rows;     ///< How far above its column a work group starts.
        UniformSlot longer_columns;  ///< See `ColumnCuts::longer_parts`.

        // On a CPU.
        std::int64_t rows_per_step = 1;  ///< Of the loops that keep step with the last.
        bool is_vectorized = false;
        UniformSlot area;         ///< The left, top, right and bottom of what is computed.
        UniformSlot column_size;  ///< The width and height of what one work group computes.

        static auto fields(auto& self) {
            return std::tie(self.loops, self.layout, self.resident_groups, self.warmup_rows,
                            self.longer_columns, self.rows_per_step, self.is_vectorized,
                            self.tries_opaque, self.area, self.column_size);
        }
    };

    /// How the kernel goes through its pixels if a window slides. The window's nodes have no code.
    struct Window {
        WindowOperation operation = WindowOperation::none;
        Producer first = 0;  ///< The node that reads the window's input.
        Producer last = 0;   ///< The node that has its result. It may be the same.
        std::array<bool, 2> has_reach{};
        bool runs_as_loop = false;
        UniformSlot area;        ///< The left, top, right and bottom of what is computed.
        UniformSlot block_size;  ///< The width and height of what one work group computes.
        UniformSlot reach;
        UniformSlot rank;

        // On a CPU: the length of the scratch array and of each of its rows, the rows in a band,
        // and the length of the array of counters.
        UniformSlot cells;
        UniformSlot stride;
        UniformSlot band_rows;
        UniformSlot counters;

        // On a GPU: its work groups, and how samples become keys.
        WindowGroup group;
        bool has_levels = false;
        UniformSlot level_scale;
        UniformSlot level_digits;

        static auto fields(auto& self) {
            // The slots follow from the first one.
            return std::tie(self.operation, self.first, self.last, self.has_reach,
                            self.runs_as_loop, self.area, self.group, self.has_levels);
        }
    };

    bool sweeps_on_gpu() const { return !sweep.layout.empty(); }
    bool sweeps_on_cpu() const { return !sweep.loops.empty() && !sweeps_on_gpu(); }
    bool draws() const { return output.storage != Storage::buffer; }
    bool counts_histogram() const { return histogram_counters != 0; }

    /// Null for an input.
    const Node* node_of(Producer producer) const {
        return producer < inputs.size() ? nullptr : &nodes[producer - inputs.size()];
    }

    /// Whether a producer's alpha is known to be 1 everywhere.
    bool is_opaque(Producer producer) const {
        return producer < inputs.size() ? inputs[producer].opaque : node_of(producer)->opaque;
    }

    /// Bytes that differ between any two kernels with different code or slots.
    std::string identity() const;

    std::vector<Image> inputs;  ///< In the order of `Pass::inputs`.
    std::vector<Node> nodes;    ///< In the order of `Pass::computed`.
    Producer result = 0;
    Image output;

    std::optional<Window> window;
    Sweep sweep;
    Blocks blocks;  ///< On a GPU, unless the kernel draws.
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

/// Builds no IR. The result serves every graph that has the plan's shape.
PassKernel describe_kernel(const Plan& plan, const Graph& graph, const Pass& pass);

}  // namespace polyglaze::image
