#include "image/plan/plan.hpp"

#include "base/text.hpp"

namespace polyglaze::image {
namespace {

/// For each input of a pass, the sum of the reaches on the way to it.
auto reaches_of(const Graph& graph, const Pass& pass) {
    const auto across = [&](EdgeId edge, const Reach& before) {
        const Reach& own = graph.edges[edge].footprint.reach;
        return Reach{before.x + own.x, before.y + own.y};
    };
    return propagate_to_inputs(pass, graph, Reach{}, across, widest);
}

std::string describe_input(const Plan& plan, const Pass::Input& input, const Reach& reach) {
    std::string text = describe(plan.images[input.image].packing);
    text += input.has_mapped_path ? " through a map" : "";
    if (input.is_read_anywhere) {
        text += " anywhere";
    } else if (reach != Reach{}) {
        text += fmt::format(" with reach {}x{}", reach.x, reach.y);
    }
    text += plan.pages(input) ? ", in pages" : "";
    return text;
}

std::string describe_blocks(const Pass& pass) {
    const BlockShape& block = pass.block;
    if (pass.window) {
        return "in a sliding window";
    }
    if (block.runs_as_loop) {
        return block.is_vectorized ? "by rows, in vectors" : "by rows";
    }
    return fmt::format("blocks of {}x{}", block.size.width, block.size.height);
}

}  // namespace

std::string describe(const Plan& plan, const Graph& graph, const Pass& pass) {
    std::vector<std::string> steps;
    steps.reserve(pass.computed.size());
    for (const NodeId node : pass.computed) {
        steps.push_back(name_of(graph.nodes[node]));
    }
    std::vector<std::string> inputs;
    inputs.reserve(pass.inputs.size());
    const auto reaches = reaches_of(graph, pass);
    for (std::size_t index = 0; index < reaches.size(); ++index) {
        inputs.push_back(describe_input(plan, pass.inputs[index], *reaches[index]));
    }
    const StoredImage& output = plan.images[pass.output];
    return fmt::format("{}; reads {}{}; writes {}{}; {}",
                       steps.empty() ? "copy" : fmt::to_string(fmt::join(steps, ", ")),
                       inputs.empty() ? "nothing" : fmt::to_string(fmt::join(inputs, " and ")),
                       pass.has_line_buffers() ? ", through line buffers" : "",
                       describe(output.packing), output.is_spilled ? ", spilled to disk" : "",
                       plan.draws(pass) ? "drawn" : describe_blocks(pass));
}

}  // namespace polyglaze::image
