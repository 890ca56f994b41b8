#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ranges>
#include <sstream>

#include "commands.hpp"
#include "json.hpp"
#include "polyglaze/filter.hpp"
#include "steps.hpp"

namespace polyglaze::cli {
namespace {

void print_indented(const std::string& text, int indent) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        fmt::print("{:{}}{}\n", "", line.empty() ? 0 : indent, line);
    }
}

void print_wrapped(const std::string& text, int indent) {
    constexpr std::size_t line_width = 100;
    std::istringstream words(text);
    std::string line;
    for (std::string word; words >> word;) {
        if (indent + line.size() + word.size() >= line_width) {
            print_indented(line, indent);
            line.clear();
        }
        line += (line.empty() ? "" : " ") + word;
    }
    print_indented(line, indent);
}

std::string format_number(double number, NumberType type) {
    switch (type) {
        case NumberType::boolean: return number != 0 ? "true" : "false";
        // A filter's 0.8 is a float, which as a double would print as 0.800000011920929.
        case NumberType::real: return fmt::to_string(static_cast<float>(number));
        default: return fmt::to_string(number);
    }
}

/// A parameter's defaults in the command line's syntax, cut off after `most_shown` numbers.
std::string format_defaults(const Parameter& parameter, std::size_t most_shown) {
    if (!parameter.choices.empty()) {
        return parameter.choices.at(static_cast<std::size_t>(parameter.defaults.front()));
    }
    std::vector<std::string> numbers;
    for (const double number : parameter.defaults | std::views::take(most_shown)) {
        numbers.push_back(format_number(number, parameter.number_type));
    }
    if (parameter.defaults.size() > most_shown) {
        numbers.emplace_back("...");
    }
    return fmt::to_string(fmt::join(numbers, ","));
}

std::string format_argument(const Parameter& parameter) {
    if (parameter.is_optional) {
        return fmt::format("[{}=...]", parameter.name);
    }
    return fmt::format("{}={}", parameter.name, format_defaults(parameter, 16));
}

std::string format_allowed_values(const Parameter& parameter) {
    if (!parameter.choices.empty()) {
        return fmt::format("one of {}", fmt::join(parameter.choices, ", "));
    }
    if (std::isinf(parameter.minimum) && std::isinf(parameter.maximum)) {
        return parameter.type;
    }
    return fmt::format("{}, {} to {}", parameter.type,
                       format_number(parameter.minimum, parameter.number_type),
                       format_number(parameter.maximum, parameter.number_type));
}

void describe_fully(const Filter& filter) {
    fmt::print("{}\n", filter.name());
    print_indented(filter.description(), 2);
    for (const std::string& input : filter.inputs() | std::views::drop(1)) {
        fmt::print("    {}=FILE (image)\n", input);
    }
    for (const Parameter& parameter : filter.parameters()) {
        fmt::print("    {} ({}{})\n", format_argument(parameter),
                   parameter.is_optional ? "optional; " : "", format_allowed_values(parameter));
        print_indented(parameter.description, 8);
    }
}

std::string first_sentence(const std::string& text) {
    const std::size_t point = std::min(text.find(". "), text.find(".\n"));
    return point == std::string::npos ? text : text.substr(0, point + 1);
}

void describe_briefly(const Filter& filter) {
    fmt::print("{}\n", filter.name());
    print_wrapped(first_sentence(filter.description()), 2);
    std::string arguments;
    for (const std::string& input : filter.inputs() | std::views::drop(1)) {
        arguments += input + "=FILE ";
    }
    for (const Parameter& parameter : filter.parameters()) {
        arguments += format_argument(parameter) + " ";
    }
    print_wrapped(arguments, 4);
}

Json bound_as_json(double bound, NumberType type) {
    if (std::isinf(bound)) {
        return nullptr;
    }
    // Convert through text, so that the number has the same digits as in the filter's source.
    return Json::parse(format_number(bound, type == NumberType::real ? type : NumberType::integer));
}

Json as_json(const Parameter& parameter) {
    const std::string defaults = format_defaults(parameter, parameter.defaults.size());
    return {
        {"name", parameter.name},
        {"description", parameter.description},
        {"type", parameter.type},
        {"default", parameter.is_optional ? Json(nullptr) : Json(defaults)},
        {"minimum", bound_as_json(parameter.minimum, parameter.number_type)},
        {"maximum", bound_as_json(parameter.maximum, parameter.number_type)},
        {"choices", parameter.choices},
        {"optional", parameter.is_optional},
    };
}

Json as_json(const Filter& filter) {
    Json parameters = Json::array();
    for (const Parameter& parameter : filter.parameters()) {
        parameters.push_back(as_json(parameter));
    }
    return {
        {"name", filter.name()},
        {"description", filter.description()},
        {"inputs", filter.inputs()},
        {"parameters", parameters},
    };
}

}  // namespace

void print_filters(const FiltersRequest& request) {
    const std::vector<std::string> names =
        request.filter ? std::vector{*request.filter} : Filter::builtin_names();
    if (request.json) {
        Json filters = Json::array();
        for (const std::string& name : names) {
            filters.push_back(as_json(load_filter(name)));
        }
        print_json(filters);
    } else if (request.filter) {
        describe_fully(load_filter(*request.filter));
    } else {
        for (const std::string& name : names) {
            describe_briefly(Filter::builtin(name));
        }
        fmt::print("\nFor ranges, choices and more: polyglaze filters NAME\n");
    }
}

}  // namespace polyglaze::cli
