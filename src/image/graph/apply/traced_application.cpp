#include "image/graph/apply/traced_application.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "image/graph/apply/apply.hpp"
#include "image/graph/apply/windows.hpp"
#include "image/graph/far_reads.hpp"

namespace polyglaze::image {
namespace {

ImageValue without_node(ImageValue image) {
    image.node = nullptr;
    image.recipe = nullptr;
    return image;
}

/// Whether two arguments differ at most in their numbers' values or in their image.
bool have_same_form(const Argument& a, const Argument& b) {
    if (a.name != b.name || a.value.index() != b.value.index()) {
        return false;
    }
    if (const auto* numbers = std::get_if<std::vector<double>>(&a.value)) {
        return numbers->size() == std::get<std::vector<double>>(b.value).size();
    }
    const auto* choice = std::get_if<std::string>(&a.value);
    return choice == nullptr || *choice == std::get<std::string>(b.value);
}

}  // namespace

bool TracedApplication::InputKind::describes(const ImageValue& image) const {
    const Node& node = *image.node;
    return node.size == size && node.opaque == opaque &&
           (node.copied_source != nullptr) == copies_source && has_same_meaning(image, meaning) &&
           (!levels || *levels == levels_of(node));
}

TracedApplication::Inputs TracedApplication::inputs_among(const ImageValue& first,
                                                          const std::vector<Argument>& arguments) {
    Inputs inputs{&first};
    for (const Argument& argument : arguments) {
        if (const auto* image = std::get_if<ImageValue>(&argument.value)) {
            inputs.push_back(image);
        }
    }
    return inputs;
}

std::unique_ptr<TracedApplication> TracedApplication::make(const Filter& filter,
                                                           const ImageValue& first_input,
                                                           const std::vector<Argument>& arguments) {
    const Inputs inputs = inputs_among(first_input, arguments);
    std::set<NodePtr> distinct;
    for (const ImageValue* input : inputs) {
        if (!distinct.insert(input->node).second) {
            return nullptr;
        }
    }
    FormulaRecorder recorder;
    std::vector<Argument> variables = arguments;
    for (Argument& argument : variables) {
        if (const auto* numbers = std::get_if<std::vector<double>>(&argument.value)) {
            argument.formulas = recorder.add_variable(numbers->size());
        }
    }
    const ImageValue result = apply(filter, first_input, variables);
    return std::unique_ptr<TracedApplication>(
        new TracedApplication(inputs, arguments, result, recorder.finish()));
}

TracedApplication::TracedApplication(const Inputs& inputs, std::vector<Argument> arguments,
                                     const ImageValue& result, Recording recording)
    : arguments_(std::move(arguments)),
      result_(without_node(result)),
      formulas_(std::move(recording)) {
    std::vector<const Node*> input_nodes;
    for (const ImageValue* input : inputs) {
        input_nodes.push_back(input->node.get());
    }
    CopiedNodes copied = copy_nodes(*result.node, input_nodes);
    graph_ = std::move(copied.graph);
    locations_ = formulas_.locate(copied.ids);
    formulas_.forget_nodes();

    const bool has_window = std::ranges::any_of(graph_.nodes, [](const Graph::Node& node) {
        return node.window().operation != WindowOperation::none;
    });
    for (const ImageValue* input : inputs) {
        const Node& node = *input->node;
        inputs_.push_back({without_node(*input), node.size, node.opaque,
                           node.copied_source != nullptr,
                           has_window ? std::optional(levels_of(node)) : std::nullopt});
    }
    for (Argument& argument : arguments_) {
        if (auto* image = std::get_if<ImageValue>(&argument.value)) {
            *image = {};
        }
    }
}

std::optional<ImageValue> TracedApplication::repeat(const ImageValue& first_input,
                                                    const std::vector<Argument>& arguments) {
    const Inputs inputs = inputs_among(first_input, arguments);
    const auto describes = [](const InputKind& kind, const ImageValue* input) {
        return kind.describes(*input);
    };
    if (!std::ranges::equal(arguments_, arguments, have_same_form) ||
        !std::ranges::equal(inputs_, inputs, describes) || !take_arguments(arguments)) {
        return std::nullopt;
    }
    if (revision_ != formulas_.revision() && !formulas_.update(graph_, locations_)) {
        return std::nullopt;
    }
    ImageValue result = result_;
    try {
        result.node = make_nodes(inputs);
    } catch (const Error&) {
        return std::nullopt;  // `apply` says where in the filters the error lies.
    }
    if (result.node->depth > max_graph_depth) {
        return std::nullopt;
    }
    revision_ = formulas_.revision();
    has_been_repeated_ = true;
    return result;
}

/// Returns whether the formulas hold for the arguments' numbers.
bool TracedApplication::take_arguments(const std::vector<Argument>& arguments) {
    std::size_t next_number = 0;
    for (const Argument& argument : arguments) {
        if (const auto* numbers = std::get_if<std::vector<double>>(&argument.value)) {
            formulas_.set(next_number, *numbers);
            next_number += numbers->size();
        }
    }
    return formulas_.evaluate();
}

/// Raises an error if new values make a user's stage read beyond its reach.
NodePtr TracedApplication::make_nodes(const Inputs& inputs) const {
    const bool has_new_values = revision_ != formulas_.revision();
    base::SmallVector<NodePtr, 32> made;
    for (const ImageValue* input : inputs) {
        made.push_back(input->node);
    }
    for (const Graph::Node& node : std::span(graph_.nodes).subspan(inputs.size())) {
        std::vector<Edge> edges;
        edges.reserve(node.inputs.count);
        for (const EdgeId id : node.inputs.ids()) {
            const Graph::Edge& edge = graph_.edges[id];
            edges.push_back({made[edge.from], edge.footprint, edge.reads});
        }
        made.push_back(
            std::make_shared<Node>(node.operation, node.size, node.opaque, std::move(edges)));
        const auto* call = std::get_if<StageCall>(&node.operation);
        if (has_new_values && call != nullptr && call->users_name) {
            refuse_far_reads(*made.back());
        }
    }
    return made[graph_.results.front()];
}

}  // namespace polyglaze::image
