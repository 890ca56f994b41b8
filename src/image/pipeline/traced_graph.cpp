#include "image/pipeline/traced_graph.hpp"

#include <utility>

namespace polyglaze::image {
namespace {

bool are_alike(const ImageValue& a, const ImageValue& b) {
    return a.node->size == b.node->size && a.node->opaque == b.node->opaque &&
           are_alike(a.node->operation, b.node->operation) && has_same_meaning(a, b);
}

/// The view that an input was given as, or else that its placeholder was declared with.
const ConstImageView& view_of(const GraphTemplate::Input& input) {
    const ConstImageView* given = input.host_view();
    return given != nullptr ? *given : input.placeholder->declared;
}

}  // namespace

TracedGraph::TracedGraph(const GraphTemplate& present) : TracedGraph(present, FormulaRecorder()) {}

TracedGraph::TracedGraph(const GraphTemplate& present, FormulaRecorder&& recorder)
    : instance_(present.instantiate(recorder)), formulas_(recorder.finish()) {
    for (const GraphTemplate::Input& input : present.inputs()) {
        views_.push_back(input.image() == nullptr ? std::optional(view_of(input)) : std::nullopt);
    }
    for (const GraphTemplate::Setting& setting : present.settings()) {
        values_.push_back(setting.value);
    }
}

bool TracedGraph::follow(const GraphTemplate& present) {
    return has_like_inputs(present) && read_variables(present) && formulas_.evaluate();
}

bool TracedGraph::has_like_inputs(const GraphTemplate& present) const {
    for (std::size_t index = 0; index < views_.size(); ++index) {
        const GraphTemplate::Input& input = present.inputs()[index];
        const bool is_alike =
            input.image() == nullptr
                ? views_[index] && are_alike(*views_[index], view_of(input))
                : !views_[index] && are_alike(instance_.sources[index], *input.image());
        if (!is_alike) {
            return false;
        }
    }
    return true;
}

/// Copies the variables' numbers to the formulas' input. Returns false if a choice has changed, or
/// the count of a variable's numbers.
bool TracedGraph::read_variables(const GraphTemplate& present) {
    std::size_t next_number = 0;
    for (std::size_t index = 0; index < values_.size(); ++index) {
        const Variable::Value& value = present.settings()[index].value;
        const auto* numbers = std::get_if<std::vector<double>>(&value);
        const auto* traced = std::get_if<std::vector<double>>(&values_[index]);
        if (numbers == nullptr || traced == nullptr || numbers->size() != traced->size()) {
            if (value != values_[index]) {
                return false;
            }
            continue;
        }
        formulas_.set(next_number, *numbers);
        next_number += numbers->size();
    }
    return true;
}

TracedGraph::Locations TracedGraph::locate_in(const Node& root) const {
    const NodeIds ids = node_ids(root);
    Locations locations{formulas_.locate(ids)};
    for (const ImageValue& source : instance_.sources) {
        const auto found = ids.find(source.node.get());
        locations.inputs.push_back(found == ids.end() ? std::nullopt
                                                      : std::optional(found->second));
    }
    return locations;
}

bool TracedGraph::update(Graph& graph, const GraphShape& shape, const Locations& locations) const {
    return formulas_.update(graph, locations.formulas,
                            [&](EdgeId edge) { return shape.matches_edge(graph, edge); });
}

}  // namespace polyglaze::image
