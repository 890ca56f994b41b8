#include "image/arguments.hpp"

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

void check_number(const Filter& filter, const Parameter& parameter, double number) {
    const bool is_real = parameter.number_type == NumberType::real;
    if (!std::isfinite(number) || (!is_real && number != std::trunc(number))) {
        refuse(filter, "'{}' must be a {} number, not {}", parameter.name,
               is_real ? "finite" : "whole", number);
    }
    const auto [lowest, highest] = limits_of(parameter.number_type);
    const double low = std::max(lowest, parameter.minimum);
    const double high = std::min(highest, parameter.maximum);
    // A range's ends are floats, so 0.1 must pass a range that starts at 0.1f.
    const double seen =
        is_real && std::abs(number) <= highest ? static_cast<float>(number) : number;
    if (seen < low || seen > high) {
        const int digits = is_real ? 7 : 10;
        refuse(filter, "'{}' must be in the range {:.{}g} to {:.{}g}, not {}", parameter.name, low,
               digits, high, digits, number);
    }
}

void check_numbers(const Filter& filter, const Parameter& parameter,
                   const std::vector<double>& numbers) {
    if (numbers.size() != parameter.defaults.size()) {
        refuse(filter, "'{}' has the type {}, so it takes {} number{}, not {}", parameter.name,
               parameter.type, parameter.defaults.size(), parameter.defaults.size() == 1 ? "" : "s",
               numbers.size());
    }
    for (const double number : numbers) {
        check_number(filter, parameter, number);
    }
}

void bind(const Filter& filter, const Argument& argument, Bindings& bindings) {
    const std::span<const std::string> inputs = filter.further_inputs();
    const auto* numbers = std::get_if<std::vector<double>>(&argument.value);

    if (const Parameter* parameter = filter.find_parameter(argument.name)) {
        if (numbers == nullptr) {
            refuse(filter, "'{}' has the type {}, and cannot be an image", argument.name,
                   parameter->type);
        }
        check_numbers(filter, *parameter, *numbers);
        bindings.numbers[argument.name] = *numbers;
    } else if (std::ranges::find(inputs, argument.name) != inputs.end()) {
        if (numbers != nullptr) {
            refuse(filter, "'{}' is an image, not a number", argument.name);
        }
        bindings.pictures[argument.name] = std::get<Picture>(argument.value);
    } else {
        refuse(filter, "there is no parameter '{}'; {}", argument.name,
               base::suggest(argument.name, filter.argument_names()));
    }
}

}  // namespace

Bindings bind_arguments(const Filter& filter, const Picture& first_input,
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
        bindings.numbers.try_emplace(parameter.name, parameter.defaults);
    }
    for (const std::string& input : filter.further_inputs()) {
        if (!bindings.pictures.contains(input)) {
            refuse(filter, "the input image '{}' is missing", input);
        }
    }
    if (!filter.description().inputs.empty()) {
        bindings.pictures[filter.description().inputs.front()] = first_input;
    }
    return bindings;
}

}  // namespace polyglaze::image
