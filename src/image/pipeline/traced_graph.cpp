#include "image/pipeline/traced_graph.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "base/small_vector.hpp"
#include "image/graph/apply/stage_geometry.hpp"

namespace polyglaze::image {
namespace {

bool are_alike(const ConstImageView& a, const ConstImageView& b) {
    return a.width == b.width && a.height == b.height && a.format == b.format &&
           packing_for(a).planar == packing_for(b).planar;
}

/// Whether two sources differ at most in their memory. Pixels that an image owns are constant, and
/// are uploaded only once, so those must be the very same.
bool are_alike(const Node::Operation& a, const Node::Operation& b) {
    if (a.index() != b.index()) {
        return false;
    }
    if (const auto* host = std::get_if<HostSource>(&a)) {
        const auto& other = std::get<HostSource>(b);
        return are_alike(host->view, other.view) && host->place == other.place &&
               host->owner == other.owner;
    }
    if (const auto* device = std::get_if<DeviceSource>(&a)) {
        const auto& other = std::get<DeviceSource>(b);
        return device->packing == other.packing && device->device == other.device &&
               device->external.has_value() == other.external.has_value() &&
               device->may_be_replaced == other.may_be_replaced;
    }
    return true;
}

bool are_alike(const ImageValue& a, const ImageValue& b) {
    return a.node->size == b.node->size && a.node->opaque == b.node->opaque &&
           are_alike(a.node->operation, b.node->operation) && a.encoding == b.encoding &&
           a.format == b.format && a.is_raw == b.is_raw &&
           a.is_reinterpreted == b.is_reinterpreted && a.label == b.label &&
           a.format_beside_data == b.format_beside_data;
}

/// The view that an input was given as, or else that its placeholder was declared with.
const ConstImageView& view_of(const GraphTemplate::Input& input) {
    const ConstImageView* given = input.host_view();
    return given != nullptr ? *given : input.placeholder->declared;
}

}  // namespace

TracedGraph::TracedGraph(const GraphTemplate& present) : TracedGraph(present, FormulaRecorder()) {}

TracedGraph::TracedGraph(const GraphTemplate& present, FormulaRecorder&& recorder)
    : instance_(present.instantiate(recorder)),
      recording_(recorder.finish()),
      interpreter_(recording_.program) {
    for (const GraphTemplate::Input& input : present.inputs()) {
        views_.push_back(input.image() == nullptr ? std::optional(view_of(input)) : std::nullopt);
    }
    for (const GraphTemplate::Setting& setting : present.settings()) {
        values_.push_back(setting.value);
        if (const auto* numbers = std::get_if<std::vector<double>>(&setting.value)) {
            variables_.resize(variables_.size() + 2 * numbers->size());
        }
    }
}

bool TracedGraph::follow(const GraphTemplate& present) {
    if (!has_like_inputs(present) || !read_variables(present)) {
        return false;
    }
    if (!is_evaluated_) {
        ++revision_;
        is_evaluated_ = evaluate_formulas();
    }
    return is_evaluated_;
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
    auto next_word = variables_.begin();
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
        for (const double number : *numbers) {
            const auto bits = std::bit_cast<std::uint64_t>(number);
            for (const std::uint64_t half : {bits & 0xFFFFFFFF, bits >> 32}) {
                is_evaluated_ &= *next_word == half;
                *next_word++ = static_cast<std::uint32_t>(half);
            }
        }
    }
    return true;
}

bool TracedGraph::evaluate_formulas() {
    const auto uniform = [this](const std::string& /*the_only_one*/) {
        return std::span<const std::uint32_t>(variables_);
    };
    try {
        outputs_ = interpreter_.run(uniform);
    } catch (const Error&) {
        // The formulas run on also where an assumption has failed, and may then loop for too long.
        return false;
    }
    const auto is_valid = [&](const Recording::Argument& argument) {
        return is_valid_for(*argument.parameter, std::bit_cast<double>(outputs_[argument.output]));
    };
    return outputs_[recording_.assumptions_hold] != 0 &&
           std::ranges::all_of(recording_.arguments, is_valid);
}

TracedGraph::Locations TracedGraph::locate_in(const Node& root) const {
    const std::unordered_map<const Node*, NodeId> used = node_ids(root);
    std::unordered_map<const Node*, std::optional<NodeId>> ids(used.begin(), used.end());
    Locations locations;
    for (const Recording::UniformWord& word : recording_.words) {
        locations.words.push_back(ids[word.node.get()]);
    }
    for (const Recording::EdgeFootprint& footprint : recording_.footprints) {
        locations.footprints.push_back(ids[footprint.node.get()]);
    }
    for (const ImageValue& source : instance_.sources) {
        locations.inputs.push_back(ids[source.node.get()]);
    }
    return locations;
}

bool TracedGraph::update(Graph& graph, const GraphShape& shape, const Locations& locations) const {
    for (std::size_t index = 0; index < recording_.words.size(); ++index) {
        if (const std::optional<NodeId> id = locations.words[index]) {
            const Recording::UniformWord& word = recording_.words[index];
            std::get<StageCall>(graph.nodes[*id].operation).uniforms[word.index] =
                static_cast<std::uint32_t>(outputs_[word.output]);
        }
    }
    for (std::size_t index = 0; index < recording_.footprints.size(); ++index) {
        const auto& [traced, input, outputs] = recording_.footprints[index];
        base::SmallVector<double, max_footprint_numbers> declared;
        for (const Recording::Output output : outputs) {
            declared.push_back(std::bit_cast<double>(outputs_[output]));
        }
        const compiler::Stage& stage = *std::get<StageCall>(traced->operation).stage;
        const std::optional<Footprint> footprint =
            footprint_from(stage.inputs[input], declared, traced->size);
        if (!footprint) {
            return false;
        }
        if (const std::optional<NodeId> id = locations.footprints[index]) {
            const EdgeId edge = graph.nodes[*id].inputs[input];
            const bool is_new =
                std::exchange(graph.edges[edge].footprint, *footprint) != *footprint;
            if (is_new && !shape.matches_edge(graph, edge)) {
                return false;
            }
        }
    }
    return true;
}

}  // namespace polyglaze::image
