#include <fmt/format.h>

#include <cmath>
#include <ranges>
#include <sstream>

#include "commands.hpp"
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

std::string format_number(double number, NumberType type) {
    switch (type) {
        case NumberType::boolean: return number != 0 ? "true" : "false";
        // A filter's 0.8 is a float, which as a double would print as 0.800000011920929.
        case NumberType::real: return fmt::to_string(static_cast<float>(number));
        default: return fmt::to_string(number);
    }
}

/// As the command line takes them, but for a long table, which is cut short.
std::string format_defaults(const Parameter& parameter) {
    constexpr std::size_t most_shown = 16;
    std::vector<std::string> numbers;
    for (const double number : parameter.defaults | std::views::take(most_shown)) {
        numbers.push_back(format_number(number, parameter.number_type));
    }
    if (parameter.defaults.size() > most_shown) {
        numbers.emplace_back("...");
    }
    return fmt::to_string(fmt::join(numbers, ","));
}

std::string format_type_and_range(const Parameter& parameter) {
    if (std::isinf(parameter.minimum) && std::isinf(parameter.maximum)) {
        return parameter.type;
    }
    return fmt::format("{}, {} to {}", parameter.type,
                       format_number(parameter.minimum, parameter.number_type),
                       format_number(parameter.maximum, parameter.number_type));
}

void describe(const Filter& filter) {
    fmt::print("{}\n", filter.name());
    print_indented(filter.description(), 2);
    for (const std::string& input : filter.inputs() | std::views::drop(1)) {
        fmt::print("    {}=FILE (image)\n", input);
    }
    for (const Parameter& parameter : filter.parameters()) {
        fmt::print("    {}={} ({})\n", parameter.name, format_defaults(parameter),
                   format_type_and_range(parameter));
        print_indented(parameter.description, 8);
    }
}

}  // namespace

void print_builtin_filters() {
    const char* separator = "";
    for (const std::string& name : Filter::builtin_names()) {
        fmt::print("{}", separator);
        describe(Filter::builtin(name));
        separator = "\n";
    }
}

void print_filter(const std::string& name_or_path) {
    describe(load_filter(name_or_path));
}

}  // namespace polyglaze::cli
