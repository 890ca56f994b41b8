#include "image/plan/plan.hpp"

#include "base/text.hpp"

namespace polyglaze::image {
namespace {

std::string name_of(const Node& node) {
    if (const auto* call = std::get_if<StageCall>(&node.operation)) {
        return call->name;
    }
    std::vector<std::string> operations;
    for (const color::Operation& operation : std::get<Conversion>(node.operation).transform) {
        operations.emplace_back(operation.name());
    }
    return "(" + fmt::to_string(fmt::join(operations, " ")) + ")";
}

std::string describe_input(const Plan& plan, const Pass::Input& input) {
    std::string text = describe(plan.slots[input.slot].packing);
    text += input.is_mapped() ? " through a map" : "";
    if (const Reach& reach = input.reach; reach != Reach{}) {
        text +=
            reach.is_bounded() ? fmt::format(" with reach {}x{}", reach.x, reach.y) : " anywhere";
    }
    text += plan.pages(input) ? ", in pages" : "";
    return text;
}

std::string describe_blocks(const BlockShape& block) {
    const bool is_vector = block.is_loop && block.invocations > 1;
    return fmt::format("blocks of {}x{}{}", block.size.width, block.size.height,
                       is_vector ? ", in vectors" : "");
}

}  // namespace

Rect Pass::Input::needed_for(const Rect& area) const {
    Rect needed;
    for (const PixelMap& map : maps) {
        needed = needed.joined(Footprint{reach, map}.of(area));
    }
    return needed;
}

std::string Pass::name() const {
    std::vector<std::string> names;
    for (const Node* node : computed) {
        if (std::holds_alternative<StageCall>(node->operation)) {
            names.push_back(name_of(*node));
        }
    }
    return names.empty() ? "copy" : fmt::to_string(fmt::join(names, " + "));
}

std::string describe(const Plan& plan, const Pass& pass) {
    std::vector<std::string> steps;
    steps.reserve(pass.computed.size());
    for (const Node* node : pass.computed) {
        steps.push_back(name_of(*node));
    }
    std::vector<std::string> inputs;
    inputs.reserve(pass.inputs.size());
    for (const Pass::Input& input : pass.inputs) {
        inputs.push_back(describe_input(plan, input));
    }
    const Slot& output = plan.slots[pass.output];
    return fmt::format("{}; reads {}{}; writes {}{}; {}",
                       steps.empty() ? "copy" : fmt::to_string(fmt::join(steps, ", ")),
                       inputs.empty() ? "nothing" : fmt::to_string(fmt::join(inputs, " and ")),
                       pass.staged.empty() ? "" : ", staged in shared memory",
                       describe(output.packing), output.is_spilled ? ", spilled to disk" : "",
                       plan.draws(pass) ? "drawn" : describe_blocks(pass.block));
}

}  // namespace polyglaze::image
