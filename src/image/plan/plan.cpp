#include "image/plan/plan.hpp"

#include "base/text.hpp"

namespace polyglaze::image {
namespace {

std::string describe_input(const Plan& plan, const Graph& graph, const Pass::Input& input) {
    std::string text = describe(plan.images[input.image].packing);
    text += input.has_mapped_path ? " through a map" : "";
    if (input.is_read_anywhere) {
        text += " anywhere";
    } else if (const Reach reach = input.reach(graph); reach != Reach{}) {
        text += fmt::format(" with reach {}x{}", reach.x, reach.y);
    }
    text += plan.pages(input) ? ", in pages" : "";
    return text;
}

std::string describe_blocks(const BlockShape& block) {
    return fmt::format("blocks of {}x{}{}", block.size.width, block.size.height,
                       block.is_vectorized() ? ", in vectors" : "");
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
    for (const Pass::Input& input : pass.inputs) {
        inputs.push_back(describe_input(plan, graph, input));
    }
    const StoredImage& output = plan.images[pass.output];
    return fmt::format("{}; reads {}{}; writes {}{}; {}",
                       steps.empty() ? "copy" : fmt::to_string(fmt::join(steps, ", ")),
                       inputs.empty() ? "nothing" : fmt::to_string(fmt::join(inputs, " and ")),
                       pass.line_buffers.empty() ? "" : ", through line buffers",
                       describe(output.packing), output.is_spilled ? ", spilled to disk" : "",
                       plan.draws(pass) ? "drawn" : describe_blocks(pass.block));
}

}  // namespace polyglaze::image
