#include "image/graph/apply/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <span>

#include "base/text.hpp"

namespace polyglaze::image {
namespace {

template <class... Args>
[[noreturn]] void refuse(const Filter& filter, fmt::format_string<Args...> format, Args&&... args) {
    base::fail(ErrorCode::invalid_argument, "{}: {}", filter.name,
               fmt::format(format, std::forward<Args>(args)...));
}

template <class Number>
std::pair<double, double> limits_of() {
    return {std::numeric_limits<Number>::lowest(), std::numeric_limits<Number>::max()};
}

std::pair<double, double> limits_of(NumberType type) {
    switch (type) {
        case NumberType::boolean: return limits_of<bool>();
        case NumberType::integer: return limits_of<std::int32_t>();
        case NumberType::unsigned_integer: return limits_of<std::uint32_t>();
        default: return limits_of<float>();
    }
}

/// What the parameter's type and its declared range both allow.
std::pair<double, double> range_of(const Parameter& parameter) {
    const auto [lowest, highest] = limits_of(parameter.number_type);
    return {std::max(lowest, parameter.minimum), std::min(highest, parameter.maximum)};
}

bool has_type_of(const Parameter& parameter, double number) {
    return std::isfinite(number) &&
           (parameter.number_type == NumberType::real || number == std::trunc(number));
}

void check_number(const Filter& filter, const Parameter& parameter, double number) {
    const bool is_real = parameter.number_type == NumberType::real;
    if (!has_type_of(parameter, number)) {
        refuse(filter, "'{}' must be a {} number, not {}", parameter.name,
               is_real ? "finite" : "whole", number);
    }
    if (!is_valid_for(parameter, number)) {
        const auto [low, high] = range_of(parameter);
        const int digits = is_real ? 7 : 10;
        refuse(filter, "'{}' must be in the range {:.{}g} to {:.{}g}, not {}", parameter.name, low,
               digits, high, digits, number);
    }
}

/// The numbers in each element of an array. Any other value counts as one element.
std::size_t numbers_per_element(const Parameter& parameter) {
    const std::size_t bracket = parameter.type.find('[');
    return parameter.defaults.size() /
           (bracket == std::string::npos ? 1 : std::stoul(parameter.type.substr(bracket + 1)));
}

void check_count(const Filter& filter, const Parameter& parameter, std::size_t count) {
    const std::size_t all = parameter.defaults.size();
    const std::size_t step = parameter.is_optional ? numbers_per_element(parameter) : all;
    if (step == all && count != all) {
        refuse(filter, "'{}' has the type {}, so it takes {} number{}, not {}", parameter.name,
               parameter.type, all, all == 1 ? "" : "s", count);
    }
    if (count > all || count % step != 0) {
        refuse(filter, "'{}' takes up to {} numbers{}, not {}", parameter.name, all,
               step == 1 ? "" : fmt::format(", in groups of {}", step), count);
    }
}

double value_of_choice(const Filter& filter, const Parameter& parameter, const std::string& name) {
    const std::vector<std::string>& choices = parameter.choices;
    if (choices.empty()) {
        refuse(filter, "'{}' takes numbers, not '{}'", parameter.name, name);
    }
    const auto found = std::ranges::find(choices, name);
    if (found == choices.end()) {
        refuse(filter, "'{}' cannot be '{}'; {}", parameter.name, name,
               base::suggest(name, choices));
    }
    return static_cast<double>(found - choices.begin());
}

Numbers checked_numbers(const Filter& filter, const Parameter& parameter,
                        const Argument& argument) {
    if (const auto* choice = std::get_if<std::string>(&argument.value)) {
        return {{value_of_choice(filter, parameter, *choice)}};
    }
    const auto* numbers = std::get_if<std::vector<double>>(&argument.value);
    if (numbers == nullptr) {
        refuse(filter, "'{}' has the type {}, and cannot be an image", argument.name,
               parameter.type);
    }
    check_count(filter, parameter, numbers->size());
    for (const double number : *numbers) {
        check_number(filter, parameter, number);
    }
    Numbers checked{*numbers, argument.formulas};
    if (checked.vary()) {
        checked.formulas.recorder->record_argument(parameter, checked);
    }
    return checked;
}

void bind(const Filter& filter, const Argument& argument, Bindings& bindings) {
    const std::span<const std::string> inputs = filter.further_inputs();
    if (const Parameter* parameter = filter.find_parameter(argument.name)) {
        bindings.numbers[argument.name] = checked_numbers(filter, *parameter, argument);
    } else if (std::ranges::find(inputs, argument.name) != inputs.end()) {
        const auto* image = std::get_if<ImageValue>(&argument.value);
        if (image == nullptr) {
            refuse(filter, "'{}' is an image, not a number or a choice", argument.name);
        }
        bindings.images[argument.name] = *image;
    } else {
        refuse(filter, "there is no parameter '{}'; {}", argument.name,
               base::suggest(argument.name, filter.argument_names()));
    }
}

}  // namespace

bool is_valid_for(const Parameter& parameter, double number) {
    // A range's ends are floats, so 0.1 must pass a range that starts at 0.1f.
    const bool is_rounded = parameter.number_type == NumberType::real &&
                            std::abs(number) <= std::numeric_limits<float>::max();
    const double seen = is_rounded ? static_cast<float>(number) : number;
    const auto [low, high] = range_of(parameter);
    return has_type_of(parameter, number) && seen >= low && seen <= high;
}

Bindings bind_arguments(const Filter& filter, const ImageValue& first_input,
                        const std::vector<Argument>& arguments) {
    Bindings bindings;
    std::set<std::string_view> given;
    for (const Argument& argument : arguments) {
        if (!given.insert(argument.name).second) {
            refuse(filter, "'{}' is given twice", argument.name);
        }
        bind(filter, argument, bindings);
    }
    for (const Parameter& parameter : filter.description().parameters) {
        bindings.numbers.try_emplace(
            parameter.name, parameter.is_optional ? Numbers() : Numbers{parameter.defaults});
    }
    for (const std::string& input : filter.further_inputs()) {
        if (!bindings.images.contains(input)) {
            refuse(filter, "the input image '{}' is missing", input);
        }
    }
    if (!filter.description().inputs.empty()) {
        bindings.images[filter.description().inputs.front()] = first_input;
    }
    return bindings;
}

UniformScope uniforms_for(const Filter& filter, const Bindings& bindings) {
    UniformScope uniforms(filter);
    for (const Parameter& parameter : filter.description().parameters) {
        const Numbers& given = bindings.numbers.at(parameter.name);
        uniforms.set(parameter.name, parameter.number_type, {parameter.defaults});
        uniforms.set(parameter.name, parameter.number_type, given);
        if (parameter.is_optional) {
            const std::size_t count = given.values.size() / numbers_per_element(parameter);
            uniforms.set(compiler::count_uniform(parameter.name), NumberType::integer,
                         {{static_cast<double>(count)}});
        }
    }
    return uniforms;
}

}  // namespace polyglaze::image
