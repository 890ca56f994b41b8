#include "image/plan/planner.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "image/plan/phase.hpp"

namespace polyglaze::image {
namespace {

/// For each node, whether it must be complete on the device before its consumers run: because it is
/// read anywhere, because it is among `completed`, or because several phases need it.
std::vector<bool> needed_beyond_one_phase(const GraphShape& shape,
                                          const std::vector<NodeId>& completed) {
    // A phase is named after the node that ends it.
    constexpr NodeId last_phase = std::numeric_limits<NodeId>::max();
    constexpr NodeId several_phases = last_phase - 1;
    std::vector<std::optional<NodeId>> phase_of(shape.nodes.size());
    for (const NodeId result : shape.results) {
        phase_of[result] = last_phase;
    }
    std::vector<bool> needed(shape.nodes.size());
    for (NodeId node = shape.nodes.size(); node-- > 0;) {
        const NodeId phase = shape.nodes[node].is_used ? phase_of[node].value() : last_phase;
        needed[node] = phase == node || phase == several_phases;
        for (const EdgeId id : shape.nodes[node].inputs.ids()) {
            const EdgeShape& edge = shape.edges[id];
            std::optional<NodeId>& known = phase_of[edge.from];
            if (!edge.halo.is_bounded() || std::ranges::binary_search(completed, edge.from)) {
                known = edge.from;
            } else if (known != edge.from) {
                known = known.value_or(phase) == phase ? phase : several_phases;
            }
        }
    }
    return needed;
}

/// For each node, whether a later row of a result may need an earlier row of that node.
std::vector<bool> read_out_of_order(const GraphShape& shape) {
    std::vector<bool> found(shape.nodes.size());
    for (EdgeId id = shape.edges.size(); id-- > 0;) {
        const EdgeShape& edge = shape.edges[id];
        if (found[edge.to] || edge.reorders_rows) {
            found[edge.from] = true;
        }
    }
    return found;
}

class Planner {
public:
    Planner(const GraphShape& shape, Schedule schedule, const hal::Description& device,
            const PlanOptions& options)
        : shape_(shape),
          device_(device),
          options_(options),
          uses_(count_uses(shape)),
          needed_beyond_one_phase_(needed_beyond_one_phase(shape, options.storage.completed)),
          read_out_of_order_(read_out_of_order(shape)),
          image_of_(shape.nodes.size()),
          pass_of_(shape.nodes.size()),
          plan_{.schedule = std::move(schedule),
                .vector_width = device.vector_width,
                .has_buffers = device.has_buffers} {}

    Plan run() {
        for (NodeId node = 0; node < shape_.nodes.size(); ++node) {
            if (shape_.nodes[node].is_source()) {
                add_source(node);
            } else if (plan_.schedule.nodes[node].is_stored) {
                add_pass(node);
            }
        }
        for (std::size_t index = 0; index < shape_.results.size(); ++index) {
            add_result(shape_.results[index], options_.results.at(index));
        }
        plan_.phases = make_phases(plan_);
        return std::move(plan_);
    }

private:
    using Kind = NodeShape::Kind;

    ImageId add_image(const StoredImage& image) {
        plan_.images.push_back(image);
        return plan_.images.size() - 1;
    }

    void add_source(NodeId node) {
        const NodeShape& source = shape_.nodes[node];
        const bool is_external = source.kind == Kind::external_source;
        Packing packing = is_external ? source.packing : packing_on(device_, source.packing);
        if (source.kind == Kind::host_source && options_.storage.spills) {
            packing.planar = false;  // Pages are interleaved.
        }
        image_of_[node] = add_image({.node = node,
                                     .packing = packing,
                                     .is_source = true,
                                     .is_whole = is_external || source.kind == Kind::device_source,
                                     .is_external = is_external});
        if (source.kind == Kind::stream_source) {
            secure_stream(node);
        }
    }

    /// A stream can be read only once, from top to bottom. Any other use needs a copy of it.
    void secure_stream(NodeId node) {
        const NodeShape& stream = shape_.nodes[node];
        const bool spills = options_.storage.spills_streams;
        if (needed_beyond_one_phase_[node] && !spills) {
            complete_image(node);
        } else if (spills || (stream.is_large_stream && read_out_of_order_[node])) {
            // Its rows would otherwise pile up in the host's memory.
            image_of_[node] = add_copy(node, stream.packing.format);
            plan_.images.back().is_spilled = true;
        }
    }

    void add_pass(NodeId node) {
        Pass pass = collect_pass(shape_, plan_.schedule, node);
        for (Pass::Input& input : pass.inputs) {
            input.image =
                input.is_read_anywhere ? complete_image(input.node) : image_of_[input.node];
        }
        if (pass.has_line_buffers() && !pass.block.runs_as_loop) {
            pass.layout = lay_out(pass.sweep, shape_, pass.block);
        } else if (has_paged_input(pass)) {
            // A paged read branches on its page's entry, so neighboring pixels share little.
            pass.block.patch = {1, 1};
            pass.block.access_bytes = 0;
            pass.block.reuses_rows = false;
            pass.block.early_loads = 0;
            pass.block.max_unrolled_halo = 0;
        }
        if (pass.window) {
            fit_to_window(pass.block, *pass.window, device_);
        }
        const Schedule::Node& stored = plan_.schedule.nodes[node];
        pass.output = add_image({node, packing_on(device_, {{stored.type, 4}, stored.planar})});
        image_of_[node] = pass.output;
        pass_of_[node] = plan_.passes.size();
        plan_.passes.push_back(std::move(pass));
        if (std::ranges::binary_search(options_.storage.completed, node)) {
            end_phase_with(plan_.images.back());
        }
    }

    /// Adds a pass that copies a node's image into a new one, and returns the new one.
    ImageId add_copy(NodeId node, const PixelFormat& format) {
        const Pass::Input input{.node = node, .image = image_of_[node]};
        const ImageId output = add_image({node, packing_on(device_, {format})});
        plan_.passes.push_back({.result = node,
                                .output = output,
                                .inputs = {input},
                                .block = plan_.schedule.copy_block});
        if (device_.runs_groups_as_loops) {
            plan_.passes.back().sweep = {{.node = node}};
        }
        return output;
    }

    /// Returns an image of the node that can be read anywhere. The host's pixels arrive in tiles,
    /// so a pass has to assemble them, unless they can be paged from where they are.
    ImageId complete_image(NodeId node) {
        ImageId& id = image_of_[node];
        if (const StoredImage source = plan_.images[id]; source.is_source) {
            const bool is_stream = shape_.nodes[node].kind == Kind::stream_source;
            if (source.is_whole || (options_.storage.spills && !is_stream)) {
                return id;
            }
            id = add_copy(node, source.packing.format);
        }
        plan_.images[id].packing.planar = false;  // Other devices take no planes.
        end_phase_with(plan_.images[id]);
        return id;
    }

    void end_phase_with(StoredImage& image) const {
        image.is_spilled = options_.storage.spills;
        image.is_whole = !image.is_spilled;
        image.packing.planar &= image.is_whole;  // Pages are interleaved.
    }

    bool has_paged_input(const Pass& pass) const {
        return std::ranges::any_of(pass.inputs,
                                   [&](const Pass::Input& input) { return plan_.pages(input); });
    }

    /// Only a draw writes a texture, and it has no line buffers, windows or pages. A histogram
    /// needs the shared memory for itself, and must see each pixel once.
    bool can_write(const Pass& pass, const Packing& destination) const {
        const bool is_plain = !pass.has_line_buffers() && !pass.window && !has_paged_input(pass);
        return is_plain || (destination.storage == Storage::buffer && !destination.is_histogram());
    }

    /// The node's own pass writes the destination if it can, and if nothing else uses the node.
    /// Otherwise a copy follows.
    Pass& writer_for(NodeId node, const Packing& destination) {
        if (!shape_.nodes[node].is_source() && uses_[node] == 1) {
            Pass& own = plan_.passes[pass_of_[node]];
            if (can_write(own, destination)) {
                return own;
            }
            plan_.images[own.output].packing.format = destination.format;
        }
        add_copy(node, destination.format);
        return plan_.passes.back();
    }

    void add_result(NodeId node, const PlanOptions::Result& result) {
        Pass& writer = writer_for(node, result.packing);
        StoredImage& output = plan_.images[writer.output];
        output.packing = result.packing;
        output.is_whole = result.destination != PlanOptions::Destination::host;
        output.is_external = result.destination == PlanOptions::Destination::external;
        output.is_result = true;
        if (output.packing.is_histogram()) {
            fit_to_histogram(writer.block, output.packing.format);
        }
        plan_.results.push_back(writer.output);
    }

    /// Unless it counts bytes, a work group ends with the statistics of every pixel of every patch
    /// in the shared memory of its counters.
    void fit_to_histogram(BlockShape& block, const PixelFormat& format) const {
        block.max_column_rows =
            std::max(block.max_column_rows, plan_.schedule.histogram_column_rows);
        if (format.type != SampleType::u8) {
            const std::int64_t words =
                HistogramLayout::statistics * format.channels * block.invocations;
            block.patch = halved_to(block.patch, HistogramLayout::most_counters / words);
        }
    }

    const GraphShape& shape_;
    const hal::Description& device_;
    const PlanOptions& options_;

    // By `NodeId`.
    std::vector<std::size_t> uses_;
    std::vector<bool> needed_beyond_one_phase_;
    std::vector<bool> read_out_of_order_;
    std::vector<ImageId> image_of_;     // The image that later passes read.
    std::vector<std::size_t> pass_of_;  // The pass that computes the node.

    Plan plan_;
};

}  // namespace

Plan make_plan(const GraphShape& shape, Schedule schedule, const hal::Description& device,
               const PlanOptions& options) {
    return Planner(shape, std::move(schedule), device, options).run();
}

}  // namespace polyglaze::image
