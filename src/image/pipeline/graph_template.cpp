#include "image/pipeline/graph_template.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/fail.hpp"
#include "image/graph/apply.hpp"

namespace polyglaze::image {
namespace {

/// `last` and all that it depends on, each after its inputs.
std::vector<const Recipe*> recipes_in_order(const Recipe& last) {
    std::vector<const Recipe*> order;
    std::unordered_set<const Recipe*> seen{&last};
    std::vector<std::pair<const Recipe*, std::size_t>> path{{&last, 0}};
    while (!path.empty()) {
        auto& [recipe, next_operand] = path.back();
        if (next_operand == recipe->operands.size()) {
            order.push_back(recipe);
            path.pop_back();
        } else if (const Recipe* input = recipe->operands[next_operand++].recipe();
                   input != nullptr && seen.insert(input).second) {
            path.emplace_back(input, 0);
        }
    }
    return order;
}

/// Each input gets a node of its own, also if two have been given the same image.
ImageValue source_for(const GraphTemplate::Input& input) {
    if (const auto* view = std::get_if<ConstImageView>(&input.pixels)) {
        return host_value(*view);
    }
    if (!input.has_pixels()) {
        return source_without_pixels(input.placeholder->declared);
    }
    ImageValue source = *std::get<std::shared_ptr<const ImageValue>>(input.pixels);
    source.node =
        std::make_shared<Node>(source.node->operation, source.node->size, source.node->opaque);
    return source;
}

}  // namespace

GraphTemplate::GraphTemplate(ImageValue result) : result_(std::move(result)) {
    if (result_.recipe) {
        for (const Recipe* recipe : recipes_in_order(*result_.recipe)) {
            add(*recipe);
        }
    }
}

void GraphTemplate::add(const Recipe& recipe) {
    if (recipe.is_placeholder()) {
        inputs_.push_back({&recipe});
        return;
    }
    steps_.push_back(&recipe);
    for (const auto& [argument, variable] : recipe.operands) {
        if (!variable) {
            continue;
        }
        if (std::ranges::count(settings_, variable.get(), &Setting::variable) == 0) {
            settings_.push_back({variable.get(), variable->initial});
        }
        const Parameter& parameter = *recipe.filter->find_parameter(argument.name);
        setting_for(*variable).takes_whole_numbers |= parameter.number_type != NumberType::real;
    }
}

GraphTemplate::Input& GraphTemplate::input_for(const ImageValue& placeholder) {
    const auto found = std::ranges::find(inputs_, placeholder.recipe.get(), &Input::placeholder);
    if (found == inputs_.end()) {
        base::fail(ErrorCode::invalid_argument, "the image is not a placeholder of this pipeline");
    }
    return *found;
}

GraphTemplate::Setting& GraphTemplate::setting_for(const Variable& variable) {
    const auto found = std::ranges::find(settings_, &variable, &Setting::variable);
    if (found == settings_.end()) {
        base::fail(ErrorCode::invalid_argument, "no filter of this pipeline takes that variable");
    }
    return *found;
}

/// `formulas` has an entry for each setting.
ImageValue GraphTemplate::apply_again(const Recipe& recipe, const Results& results,
                                      std::span<const Formulas> formulas) const {
    std::vector<Argument> arguments;
    for (const Recipe::Operand& operand : recipe.operands) {
        const std::string& name = operand.argument.name;
        if (operand.variable) {
            const auto setting =
                std::ranges::find(settings_, operand.variable.get(), &Setting::variable);
            arguments.push_back(argument_from(name, setting->value));
            arguments.back().formulas = formulas[setting - settings_.begin()];
        } else if (operand.recipe() != nullptr) {
            arguments.push_back({name, results.at(operand.recipe())});
        } else {
            arguments.push_back(operand.argument);
        }
    }
    const ImageValue first_input = std::get<ImageValue>(arguments.front().value);
    arguments.erase(arguments.begin());
    return apply(*recipe.filter, first_input, arguments);
}

GraphTemplate::Instance GraphTemplate::instantiate(FormulaRecorder* recorder) const {
    std::vector<Formulas> formulas;
    for (const Setting& setting : settings_) {
        const auto* numbers = std::get_if<std::vector<double>>(&setting.value);
        const bool is_recorded = recorder != nullptr && numbers != nullptr;
        formulas.push_back(is_recorded ? recorder->add_variable(numbers->size()) : Formulas{});
    }
    Instance instance;
    Results results;
    for (const Input& input : inputs_) {
        results[input.placeholder] = instance.sources.emplace_back(source_for(input));
    }
    for (const Recipe* recipe : steps_) {
        results[recipe] = apply_again(*recipe, results, formulas);
    }
    instance.result = result_.recipe ? results.at(result_.recipe.get()) : result_;
    return instance;
}

}  // namespace polyglaze::image
