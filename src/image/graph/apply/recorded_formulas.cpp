#include "image/graph/apply/recorded_formulas.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/small_vector.hpp"
#include "image/graph/apply/arguments.hpp"
#include "image/graph/apply/stage_geometry.hpp"

namespace polyglaze::image {

RecordedFormulas::RecordedFormulas(Recording recording)
    : recording_(std::move(recording)),
      interpreter_(recording_.program),
      variables_(2 * recording_.variable_numbers) {}

RecordedFormulas::Locations RecordedFormulas::locate(const NodeIds& ids) const {
    const auto id_of = [&](const NodePtr& node) {
        const auto found = ids.find(node.get());
        return found == ids.end() ? std::nullopt : std::optional(found->second);
    };
    Locations locations;
    for (const Recording::UniformWord& word : recording_.words) {
        locations.words.push_back(id_of(word.node));
    }
    for (const Recording::EdgeFootprint& footprint : recording_.footprints) {
        locations.footprints.push_back(id_of(footprint.node));
    }
    return locations;
}

void RecordedFormulas::forget_nodes() {
    for (Recording::UniformWord& word : recording_.words) {
        word.node = nullptr;
    }
    for (Recording::EdgeFootprint& footprint : recording_.footprints) {
        footprint.node = nullptr;
    }
}

void RecordedFormulas::set(std::size_t first, std::span<const double> numbers) {
    std::size_t next_word = 2 * first;
    for (const double number : numbers) {
        const auto bits = std::bit_cast<std::uint64_t>(number);
        for (const std::uint64_t half : {bits, bits >> 32}) {
            const auto word = static_cast<std::uint32_t>(half);
            if (std::exchange(variables_[next_word++], word) != word) {
                are_valid_.reset();
            }
        }
    }
}

bool RecordedFormulas::evaluate() {
    if (!are_valid_) {
        ++revision_;
        are_valid_ = run();
    }
    return *are_valid_;
}

bool RecordedFormulas::run() {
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
        return is_valid_for(argument.limits, std::bit_cast<double>(outputs_[argument.output]));
    };
    return outputs_[recording_.assumptions_hold] != 0 &&
           std::ranges::all_of(recording_.arguments, is_valid);
}

bool RecordedFormulas::update(Graph& graph, const Locations& locations,
                              const std::function<bool(EdgeId)>& accepts) const {
    for (std::size_t index = 0; index < recording_.words.size(); ++index) {
        if (const std::optional<NodeId> id = locations.words[index]) {
            const Recording::UniformWord& word = recording_.words[index];
            std::get<StageCall>(graph.nodes[*id].operation).uniforms[word.index] =
                static_cast<std::uint32_t>(outputs_[word.output]);
        }
    }
    for (std::size_t index = 0; index < recording_.footprints.size(); ++index) {
        const Recording::EdgeFootprint& recorded = recording_.footprints[index];
        base::SmallVector<double, max_footprint_numbers> declared;
        for (const Recording::Output output : recorded.outputs) {
            declared.push_back(std::bit_cast<double>(outputs_[output]));
        }
        const std::optional<Footprint> footprint =
            footprint_from(recorded.declaration, declared, recorded.result_size);
        if (!footprint) {
            return false;
        }
        if (const std::optional<NodeId> id = locations.footprints[index]) {
            const EdgeId edge = graph.nodes[*id].inputs[recorded.input];
            const bool is_new =
                std::exchange(graph.edges[edge].footprint, *footprint) != *footprint;
            if (is_new && accepts && !accepts(edge)) {
                return false;
            }
        }
    }
    return true;
}

}  // namespace polyglaze::image
