#include "steps.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "errors.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

bool is_filter_path(const std::string& word) {
    return lower_case(word).ends_with(".glsl");
}

/// No value is a filter's path, so `a=b.glsl` is a file with '=' in its name.
bool is_argument(const std::string& word) {
    return word.find('=') != std::string::npos && !is_filter_path(word);
}

bool has_input(const Filter& filter, const std::string& name) {
    return std::ranges::count(filter.inputs(), name) != 0;
}

bool has_parameter(const Filter& filter, const std::string& name) {
    return std::ranges::count(filter.parameters(), name, &Parameter::name) != 0;
}

void add_argument(Step& step, const std::string& word) {
    const std::size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    std::string value = word.substr(equals + 1);

    if (has_input(step.filter, name)) {
        step.further_inputs.push_back({std::move(name), std::move(value)});
    } else if (!has_parameter(step.filter, name)) {
        // Whatever the value, `Image::apply` refuses the name and suggests the right one.
        step.parameters.emplace_back(std::move(name), 0);
    } else if (std::optional<std::vector<double>> numbers = parse_numbers(value)) {
        step.parameters.emplace_back(std::move(name), std::move(*numbers));
    } else {
        throw wrong_call("{}: '{}' takes numbers such as 2 or 1,0.5,0, or true or false, not '{}'",
                         step.filter.name(), name, value);
    }
}

}  // namespace

Filter load_filter(const std::string& name_or_path) {
    if (is_filter_path(name_or_path)) {
        return Filter::from_file(name_or_path);
    }
    return Filter::builtin(name_or_path);
}

std::vector<Step> parse_steps(const std::vector<std::string>& words) {
    std::vector<Step> steps;
    for (const std::string& word : words) {
        if (!is_argument(word)) {
            steps.push_back({.filter = load_filter(word)});
        } else if (steps.empty()) {
            throw wrong_call("'{}' must follow the filter that it belongs to", word);
        } else {
            add_argument(steps.back(), word);
        }
    }
    return steps;
}

Image apply_steps(Image image, const std::vector<Step>& steps,
                  const std::function<Image(const std::string&)>& open) {
    for (const Step& step : steps) {
        std::vector<Argument> arguments = step.parameters;
        for (const FurtherInput& input : step.further_inputs) {
            arguments.emplace_back(input.name, open(input.path));
        }
        image = image.apply(step.filter, arguments);
    }
    return image;
}

}  // namespace polyglaze::cli
