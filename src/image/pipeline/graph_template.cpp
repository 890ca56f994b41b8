#include "image/pipeline/graph_template.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/post_order.hpp"
#include "image/graph/apply/apply.hpp"

namespace polyglaze::image {
namespace {

/// Each input gets a node of its own, also if two have been given the same image.
ImageValue source_for(const GraphTemplate::Input& input, bool keeps_memory) {
    if (input.image() == nullptr) {
        const ConstImageView* view = input.host_view();
        return view != nullptr ? host_value(*view)
                               : source_without_pixels(input.placeholder->declared);
    }
    ImageValue source = *input.image();
    Node::Operation operation = source.node->operation;
    if (!keeps_memory) {
        forget_device_memory(operation);
    }
    source.node =
        std::make_shared<Node>(std::move(operation), source.node->size, source.node->opaque);
    return source;
}

/// Assigns within the value's present alternative if it can, which keeps that one's storage.
template <class Alternative, class Elements>
void assign(Variable::Value& value, const Elements& elements) {
    auto* held = std::get_if<Alternative>(&value);
    (held != nullptr ? *held : value.emplace<Alternative>())
        .assign(elements.begin(), elements.end());
}

}  // namespace

const ImageValue* GraphTemplate::Input::image() const {
    const auto* source = std::get_if<std::shared_ptr<const ImageValue>>(&pixels);
    return source == nullptr ? nullptr : source->get();
}

const ConstImageView* GraphTemplate::Input::host_view() const {
    if (image() == nullptr) {
        return std::get_if<ConstImageView>(&pixels);
    }
    const auto* on_host = std::get_if<HostSource>(&image()->node->operation);
    return on_host == nullptr ? nullptr : &on_host->view;
}

GraphTemplate::GraphTemplate(ImageValue result) : result_(std::move(result)) {
    if (result_.recipe) {
        for (const Recipe* recipe : base::post_order<Recipe>(
                 std::array{result_.recipe.get()}, &Recipe::operands, &Recipe::Operand::recipe)) {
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

void GraphTemplate::set(const ImageValue& placeholder, ConstImageView pixels) {
    Input& input = input_for(placeholder);
    const PixelFormat& declared = input.placeholder->declared.format;
    if (!pixels.format.encoding && pixels.format.type == declared.type &&
        pixels.format.channels == declared.channels) {
        pixels.format.encoding = declared.encoding;
    }
    pixels.strides = checked_source(pixels).strides;
    input.pixels = std::move(pixels);
}

void GraphTemplate::set(const ImageValue& placeholder, std::shared_ptr<const ImageValue> source) {
    Input& input = input_for(placeholder);
    if (source->recipe || !source->node->is_source()) {
        base::fail(ErrorCode::invalid_argument,
                   "a placeholder takes pixels that exist, not a placeholder or a filter's result; "
                   "render that to the device first");
    }
    input.pixels = std::move(source);
}

void GraphTemplate::set(const Variable& variable, std::span<const double> numbers) {
    assign<std::vector<double>>(setting_for(variable).value, numbers);
}

void GraphTemplate::set(const Variable& variable, std::string_view choice) {
    assign<std::string>(setting_for(variable).value, choice);
}

void GraphTemplate::require_all_pixels() const {
    for (const auto& [placeholder, pixels] : inputs_) {
        if (std::holds_alternative<std::monostate>(pixels)) {
            base::fail(ErrorCode::invalid_argument,
                       "the pipeline's placeholder of {}x{} has not been given pixels",
                       placeholder->declared.width, placeholder->declared.height);
        }
    }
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

GraphTemplate::Instance GraphTemplate::instantiate() const {
    return instantiate(std::vector<Formulas>(settings_.size()), true);
}

GraphTemplate::Instance GraphTemplate::instantiate(FormulaRecorder& recorder) const {
    std::vector<Formulas> formulas;
    for (const Setting& setting : settings_) {
        const auto* numbers = std::get_if<std::vector<double>>(&setting.value);
        formulas.push_back(numbers != nullptr ? recorder.add_variable(numbers->size())
                                              : Formulas{});
    }
    return instantiate(formulas, false);
}

GraphTemplate::Instance GraphTemplate::instantiate(std::span<const Formulas> formulas,
                                                   bool keeps_memory) const {
    Instance instance;
    Results results;
    for (const Input& input : inputs_) {
        results[input.placeholder] = instance.sources.emplace_back(source_for(input, keeps_memory));
    }
    for (const Recipe* recipe : steps_) {
        results[recipe] = apply_again(*recipe, results, formulas);
    }
    instance.result = result_.recipe ? results.at(result_.recipe.get()) : result_;
    return instance;
}

}  // namespace polyglaze::image
