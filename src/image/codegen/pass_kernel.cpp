#include "image/codegen/pass_kernel.hpp"

#include <algorithm>
#include <map>

#include "base/archive.hpp"

template <>
struct polyglaze::base::Fields<polyglaze::ir::LikelyValues> {
    static auto of(auto& self) { return std::tie(self.word, self.least, self.most); }
};

namespace polyglaze::image {
namespace {

class KernelDescriber {
public:
    KernelDescriber(const Plan& plan, const Graph& graph, const Pass& pass)
        : plan_(plan), graph_(graph), pass_(pass) {}

    PassKernel describe() {
        describe_output();
        for (const Pass::Input& input : pass_.inputs) {
            add_input(input);
        }
        if (!kernel_.draws() && !pass_.block.runs_as_loop && !pass_.window) {
            describe_blocks();
        }
        for (const NodeId id : pass_.computed) {
            add_node(id);
        }
        // A pass that only copies has one input and no node.
        kernel_.result = pass_.computed.empty() ? 0 : computed_.at(pass_.result);
        if (!pass_.sweep.empty()) {
            describe_sweep();
        }
        if (pass_.window) {
            describe_window(*pass_.window);
        }
        return std::move(kernel_);
    }

private:
    using Access = PassKernel::Edge::Access;
    using Producer = PassKernel::Producer;

    UniformSlot add_uniform(std::size_t words) {
        const UniformSlot slot{kernel_.word_count, static_cast<std::uint32_t>(words)};
        kernel_.word_count += slot.words;
        return slot;
    }

    PassKernel::Image add_image(const Packing& packing) {
        const bool has_columns = pass_.window || pass_.has_line_buffers();
        return {
            .type = packing.format.type,
            .components = std::string(stored_components(packing.format)),
            .planar = packing.planar,
            .storage = packing.storage,
            .packs_integers = !pass_.block.runs_as_loop,
            .buffer = kernel_.buffer_count++,
            .rect = add_uniform(4),
            .addressing = add_uniform(packing.storage == Storage::buffer ? 2 : 3),
            .strides = add_uniform(packing.strided ? 2 : 0),
            // The hardware does not foresee the jump from one row of a narrow column to the next.
            .prefetch = add_uniform(has_columns && pass_.block.runs_as_loop ? 1 : 0)};
    }

    void describe_output() {
        const Packing& packing = plan_.images[pass_.output].packing;
        kernel_.output = add_image(packing);
        if (packing.is_histogram()) {
            const bool has_bytes = packing.format.type == SampleType::u8;
            kernel_.histogram_counters =
                has_bytes ? 4 * packing.bins : HistogramLayout::most_counters;
            kernel_.bins = add_uniform(1);
        }
    }

    void add_input(const Pass::Input& input) {
        PassKernel::Image image = add_image(plan_.images[input.image].packing);
        image.opaque = graph_.nodes[input.node].opaque;
        if (plan_.pages(input)) {
            image.is_paged = true;
            image.page_table = kernel_.buffer_count++;
            image.size = add_uniform(2);
        }
        kernel_.inputs.push_back(std::move(image));
        depends_on_position_.push_back(false);
    }

    void describe_blocks() {
        const BlockShape& block = pass_.block;
        const bool has_one_block = block.max_column_rows == block.size.height;
        // A patch inside the image clamps no column, so it must not load for a further block.
        const bool may_load_early =
            pass_.has_line_buffers() || has_one_block || block.access_bytes == 0;
        kernel_.blocks = {.width = block.size.width,
                          .height = block.size.height,
                          .invocations = block.invocations,
                          .pixels_per_invocation = block.pixels_per_invocation,
                          .patch_width = block.patch.width,
                          .patch_height = block.patch.height,
                          .access_bytes = block.access_bytes,
                          .early_loads = may_load_early ? block.early_loads : 0,
                          .reuses_rows = block.reuses_rows,
                          .has_one_block = has_one_block,
                          .area = add_uniform(4),
                          .column_rows = add_uniform(1)};
    }

    void describe_sweep() {
        PassKernel::Sweep& sweep = kernel_.sweep;
        sweep.tries_opaque = is_worth_trying_opaque();
        if (pass_.block.runs_as_loop) {
            sweep.rows_per_step = pass_.block.size.height;
            sweep.is_vectorized = pass_.block.is_vectorized;
            sweep.area = add_uniform(4);
            sweep.column_size = add_uniform(2);
        } else {
            sweep.layout = pass_.layout;
            sweep.resident_groups = pass_.block.resident_groups;
            sweep.warmup_rows = add_uniform(1);
            sweep.longer_columns = add_uniform(1);
        }
        for (const RowLoop& loop : pass_.sweep) {
            sweep.loops.push_back({.leader = static_cast<std::uint32_t>(loop.leader)});
            for (const RowLoop::Read& read : loop.reads) {
                const PassKernel::Edge& edge =
                    sweep.loops.back().reads.emplace_back(described(read.edge));
                describe_ring(edge, sweep.loops[read.loop]);
            }
        }
        if (sweep.layout.size() > sweep.loops.size()) {
            const auto last = static_cast<std::uint32_t>(sweep.loops.size() - 1);
            const PassKernel::Edge copy{.from = kernel_.result, .line_buffer = last};
            describe_ring(copy, sweep.loops.back());
            sweep.loops.push_back({.reads = {copy}});
        }
        sweep.loops.back().outputs = {kernel_.result};
    }

    void describe_window(const SlidingWindow& planned) {
        const NodeId last = graph_.edges[planned.edges.back()].to;
        PassKernel::Window& window = kernel_.window.emplace();
        window.operation = planned.operation;
        window.first = computed_.at(graph_.edges[planned.edges.front()].to);
        window.last = computed_.at(last);
        window.has_reach = {planned.halo.x != 0, planned.halo.y != 0};
        window.runs_as_loop = pass_.block.runs_as_loop;
        window.group = planned.group;
        window.area = add_uniform(4);
        window.block_size = add_uniform(2);
        window.reach = add_uniform(2);
        for (UniformSlot* slot :
             {&window.rank, &window.cells, &window.stride, &window.band_rows, &window.counters}) {
            *slot = add_uniform(1);
        }
        window.level_scale = add_uniform(5);
        window.level_digits = add_uniform(2);
        window.has_levels = !window.runs_as_loop && planned.operation == WindowOperation::rank &&
                            graph_.nodes[last].window().levels.are_known();
    }

    const PassKernel::Edge& described(EdgeId edge) const {
        const NodeId consumer = graph_.edges[edge].to;
        const PassKernel::Node& node = *kernel_.node_of(computed_.at(consumer));
        return node.edges[edge - graph_.nodes[consumer].inputs.first];
    }

    void describe_ring(const PassKernel::Edge& reader, PassKernel::RowLoop& loop) {
        if (std::ranges::count(loop.outputs, reader.from) == 0) {
            loop.outputs.push_back(reader.from);
        }
        loop.depends_on_position |= kernel_.sweeps_on_gpu() && depends_on_position_[reader.from];
        if (loop.size.words != 0) {
            return;  // It has another reader.
        }
        loop.size = add_uniform(2);
        if (kernel_.sweeps_on_gpu()) {
            return;
        }
        loop.is_padded = !reader.scales(0);
        for (UniformSlot* slot :
             {&loop.lead, &loop.rows, &loop.margin, &loop.span, &loop.stride, &loop.cells}) {
            *slot = add_uniform(1);
        }
    }

    /// A second version pays if a source has alpha, and some stage combines many pixels. It may
    /// write a row twice, which a histogram cannot take. Floats are left out, since skipping their
    /// product with alpha would keep a denormal that the general version flushes.
    bool is_worth_trying_opaque() const {
        const auto has_alpha = [&](const Pass::Input& input) {
            const StoredImage& image = plan_.images[input.image];
            const std::optional<Encoding>& encoding = image.packing.format.encoding;
            return image.is_source && !is_float(image.packing.format.type) &&
                   !graph_.nodes[input.node].opaque && encoding && encoding->alpha != Alpha::none;
        };
        const auto reads_many = [&](EdgeId edge) {
            return graph_.gathers(edge) &&
                   graph_.edges[edge].reads >= heuristics::min_reads_for_opaque_version;
        };
        const auto combines_pixels = [&](NodeId node) {
            const auto* call = std::get_if<StageCall>(&graph_.nodes[node].operation);
            // A GPU compares alpha beside another channel, at no cost.
            return call != nullptr &&
                   (pass_.block.runs_as_loop ||
                    (call->weights_by_alpha && !call->stage->only_compares)) &&
                   std::ranges::any_of(graph_.nodes[node].inputs.ids(), reads_many);
        };
        // A GPU's work group learns of alpha at its first barrier.
        const bool may_try = pass_.block.runs_as_loop
                                 ? pass_.block.is_vectorized
                                 : pass_.block.tries_opaque && pass_.layout.back().phase > 0;
        return may_try && !kernel_.counts_histogram() &&
               std::ranges::any_of(pass_.inputs, has_alpha) &&
               std::ranges::any_of(pass_.computed, combines_pixels);
    }

    Producer producer_of(EdgeId edge) const {
        const std::optional<std::size_t> input = pass_.input_loaded_by(edge);
        return input ? static_cast<Producer>(*input) : computed_.at(graph_.edges[edge].from);
    }

    void add_node(NodeId id) {
        const Graph::Node& source = graph_.nodes[id];
        PassKernel::Node node{.opaque = source.opaque};
        if (pass_.window && source.window().operation != WindowOperation::none) {
            node.edges.push_back(describe_edge(source.inputs[0]));
        } else if (const auto* call = std::get_if<StageCall>(&source.operation)) {
            node.stage = call->stage;
            node.stage_digest = call->stage->code.digest;
            node.uniforms = add_uniform(call->uniforms.size());
            for (const EdgeId edge : source.inputs.ids()) {
                node.edges.push_back(describe_edge(edge));
                node.averages_alpha |= call->weights_by_alpha && !source.opaque &&
                                       graph_.gathers(edge) && pass_.block.runs_as_loop;
            }
        } else {
            node.edges.push_back(describe_edge(source.inputs[0]));
            node.operations = describe_conversion(id);
        }
        const auto passes_position_on = [&](const PassKernel::Edge& edge) -> bool {
            return depends_on_position_[edge.from];
        };
        computed_[id] = static_cast<Producer>(depends_on_position_.size());
        depends_on_position_.push_back((node.stage && node.stage->is_pixel) ||
                                       std::ranges::any_of(node.edges, passes_position_on));
        kernel_.nodes.push_back(std::move(node));
    }

    std::vector<PassKernel::Operation> describe_conversion(NodeId id) {
        const Graph::Node& node = graph_.nodes[id];
        const color::Transform& transform = std::get<Conversion>(node.operation).transform;
        const auto tables = color::tables_of(transform);
        std::vector<PassKernel::Operation> operations;
        for (const color::Operation& step : transform) {
            PassKernel::Operation& operation = operations.emplace_back();
            operation.kind = step.kind;
            if (step.table) {
                const auto table = std::ranges::find(tables, step.table) - tables.begin();
                operation.table = producer_of(node.inputs[1 + table]);
            }
            while (operation.arguments.size() < step.arguments.size()) {
                operation.arguments.push_back(add_uniform(4));
            }
        }
        // Only a CPU gains from approximating the curves. A GPU has instructions for powers.
        if (pass_.block.runs_as_loop && !operations.empty()) {
            mark_curves_of_samples(id, operations.front(), operations.back());
        } else if (plan_.has_buffers && compares_products_of_bytes(id, transform)) {
            operations.front().sample_bits = 8;
        }
        return operations;
    }

    /// Whether a conversion only multiplies a source's bytes by their alpha, for a stage that takes
    /// minima and maxima. The schedule has no part in this, since it changes the rounding.
    bool compares_products_of_bytes(NodeId conversion, const color::Transform& transform) const {
        const auto is_source_of_bytes = [&](const StoredImage& image) {
            return image.node == graph_.edges[graph_.nodes[conversion].inputs[0]].from &&
                   image.is_source && image.packing.format.type == SampleType::u8;
        };
        const auto leads_to_comparisons = [&](const Graph::Edge& edge) {
            const auto* call = std::get_if<StageCall>(&graph_.nodes[edge.to].operation);
            return edge.from == conversion && call != nullptr && call->stage->only_compares;
        };
        return transform.size() == 1 && transform[0].kind == color::Operation::Kind::premultiply &&
               std::ranges::any_of(plan_.images, is_source_of_bytes) &&
               std::ranges::any_of(graph_.edges, leads_to_comparisons);
    }

    void mark_curves_of_samples(NodeId conversion, PassKernel::Operation& first,
                                PassKernel::Operation& last) const {
        using Kind = color::Operation::Kind;
        const auto mark = [this](PassKernel::Operation& curve, SampleType type) {
            curve.sample_bits = is_float(type) ? 0 : 8 * static_cast<int>(sample_size(type));
            curve.may_be_piecewise = plan_.vector_width >= 16;
        };
        const auto input = pass_.input_loaded_by(graph_.nodes[conversion].inputs[0]);
        if (input && first.kind == Kind::srgb_to_linear) {
            mark(first, kernel_.inputs[*input].type);
        }
        if (conversion == pass_.result && last.kind == Kind::linear_to_srgb) {
            mark(last, kernel_.output.type);
        }
    }

    /// Notes the loop of a sweep that fills the edge's line buffer, if there is one.
    void find_ring(EdgeId id, PassKernel::Edge& edge) const {
        for (const RowLoop& loop : pass_.sweep) {
            const auto read = std::ranges::find(loop.reads, id, &RowLoop::Read::edge);
            if (read != loop.reads.end()) {
                const Reach reach = graph_.edges[id].footprint.tolerated_reach();
                edge.line_buffer = static_cast<std::uint32_t>(read->loop);
                edge.number = static_cast<std::uint32_t>(read - loop.reads.begin());
                edge.has_reach = {reach.x != 0, reach.y != 0};
            }
        }
    }

    PassKernel::Edge describe_edge(EdgeId id) {
        PassKernel::Edge edge{.from = producer_of(id)};
        find_ring(id, edge);
        if (graph_.reads_in_place(id)) {
            return edge;
        }
        edge.clamps = depends_on_position_[edge.from];
        edge.last_pixel = add_uniform(2);
        edge.reach = add_uniform(2);

        const Footprint& footprint = graph_.edges[id].footprint;
        if (!footprint.is_bounded()) {
            edge.access = Access::anywhere;
        } else if (footprint.is_mapped()) {
            describe_map(footprint, edge);
        } else {
            edge.access = Access::nearby;
            // A pass with patches needs the class only if that makes the reach a constant.
            const auto [least, halo] = class_of_reach(graph_, id);
            if (edge.line_buffer || (least == halo && !pass_.block.runs_as_loop && !pass_.window)) {
                describe_class_of_reach(id, edge);
            }
        }
        return edge;
    }

    void describe_map(const Footprint& footprint, PassKernel::Edge& edge) {
        edge.follow_map(footprint);
        edge.matrix = add_uniform(9);
        edge.shift = add_uniform(2);
    }

    /// Loops over taps get an unrolled version for each reach of the class.
    void describe_class_of_reach(EdgeId id, PassKernel::Edge& edge) {
        const auto [least, halo] = class_of_reach(graph_, id);
        std::int64_t most = std::max(halo.x, halo.y);
        bool unrolls = most <= pass_.block.max_unrolled_halo;
        if (pass_.block.runs_as_loop) {
            // Unrolling both axes would give too much code.
            unrolls &= edge.has_reach[0] != edge.has_reach[1];
            most = std::min(most, heuristics::cpu_max_unrolled_reach);
        } else {
            edge.least_reach = {least.x, least.y};
            edge.has_constant_reach = least == halo;
        }
        const auto offer = [&](std::uint32_t axis, std::int64_t from, std::int64_t to) {
            if (unrolls && edge.has_reach.at(axis)) {
                kernel_.unrolled_reaches.push_back(
                    {edge.reach.offset + axis, static_cast<std::uint32_t>(from),
                     static_cast<std::uint32_t>(std::min(to, most))});
            }
        };
        offer(0, least.x, halo.x);
        offer(1, least.y, halo.y);
    }

    const Plan& plan_;
    const Graph& graph_;
    const Pass& pass_;
    PassKernel kernel_;
    std::map<NodeId, Producer> computed_;

    // For each producer so far, whether it is a `mainPixel` or is computed from one.
    std::vector<bool> depends_on_position_;
};

}  // namespace

void PassKernel::Edge::follow_map(const Footprint& footprint) {
    const PixelMap& map = footprint.map;
    const Reach tolerated = footprint.tolerated_reach();
    access = Access::mapped;
    has_reach = {tolerated.x != 0, tolerated.y != 0};
    axes = {map.axis(0), map.axis(1)};
    steps = {map.steps(0), map.steps(1)};
    is_projective = map.is_projective();
}

std::string PassKernel::identity() const {
    return base::pack(std::string_view("pass"), inputs, nodes, result, output, window, sweep,
                      blocks, unrolled_reaches, histogram_counters, bins);
}

bool can_count_histogram(const hal::Description& device) {
    return device.has_buffers && !device.runs_groups_as_loops &&
           device.limits.shared_memory >= HistogramLayout::most_counters * sizeof(std::uint32_t);
}

PassKernel describe_kernel(const Plan& plan, const Graph& graph, const Pass& pass) {
    return KernelDescriber(plan, graph, pass).describe();
}

}  // namespace polyglaze::image
