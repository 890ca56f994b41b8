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

/// Whether a word is a `key=value` argument. No value is a filter's path, so `a=b.glsl` is a file
/// with '=' in its name.
bool is_argument(const std::string& word) {
    return word.find('=') != std::string::npos && !is_filter_path(word);
}

bool has_input(const Filter& filter, const std::string& name) {
    return std::ranges::count(filter.inputs(), name) != 0;
}

const Parameter* find_parameter(const Filter& filter, const std::string& name) {
    const auto found = std::ranges::find(filter.parameters(), name, &Parameter::name);
    return found == filter.parameters().end() ? nullptr : &*found;
}

void add_argument(Step& step, const std::string& word) {
    const std::size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    std::string value = word.substr(equals + 1);
    const Parameter* parameter = find_parameter(step.filter, name);

    if (has_input(step.filter, name)) {
        step.further_inputs.push_back({std::move(name), std::move(value)});
    } else if (parameter == nullptr) {
        // Pass a dummy value: `Image::apply` will refuse the name, and suggest the right one.
        step.parameters.emplace_back(std::move(name), 0);
    } else if (!parameter->choices.empty()) {
        step.parameters.emplace_back(std::move(name), std::move(value));
    } else if (std::optional<std::vector<double>> numbers = parse_numbers(value)) {
        step.parameters.emplace_back(std::move(name), std::move(*numbers));
    } else {
        throw usage_error("{}: '{}' takes numbers such as 2 or 1,0.5,0, or true or false, not '{}'",
                          step.filter.name(), name, value);
    }
}

/// Images to try a step on: the smallest, a usual one, the largest, and the step's further inputs,
/// which a filter may require its first input to match.
std::vector<Image> trial_images(const Step& step, const InputOpener& open) {
    constexpr std::int64_t largest_edge = 1 << 24;
    std::vector images{placeholder_image(1, 1), placeholder_image(1920, 1080),
                       placeholder_image(largest_edge, largest_edge)};
    for (const FurtherInput& input : step.further_inputs) {
        images.push_back(open(input.path));
    }
    return images;
}

/// Raises the step's error if it is a usage error. The library raises the same kind of error for an
/// argument that only does not suit one image, so a usage error is recognized by failing with the
/// same message on every trial image.
void refuse_if_wrong_for_all(const Step& step, const InputOpener& open) {
    std::vector<Error> errors;
    for (const Image& image : trial_images(step, open)) {
        try {
            apply_step(image, step, open);
            return;
        } catch (const Error& error) {
            errors.push_back(error);
        }
    }
    const std::string_view first = errors.front().what();
    if (std::ranges::all_of(errors, [&](const Error& error) { return error.what() == first; })) {
        throw Error(errors.front());
    }
}

}  // namespace

bool is_cube_path(const std::string& path) {
    return lower_case(path).ends_with(".cube");
}

bool names_filter(const std::string& word) {
    static const std::vector<std::string> builtins = Filter::builtin_names();
    return is_filter_path(word) ||
           (std::ranges::count(builtins, word) != 0 && !std::filesystem::exists(word));
}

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
            throw usage_error("'{}' must follow the filter that it belongs to", word);
        } else {
            add_argument(steps.back(), word);
        }
    }
    return steps;
}

Image apply_step(const Image& image, const Step& step, const InputOpener& open) {
    std::vector<Argument> arguments = step.parameters;
    for (const FurtherInput& input : step.further_inputs) {
        arguments.emplace_back(input.name, open(input.path));
    }
    return image.apply(step.filter, arguments);
}

Image apply_steps(Image image, const std::vector<Step>& steps, const InputOpener& open) {
    for (const Step& step : steps) {
        image = apply_step(image, step, open);
    }
    return image;
}

Image placeholder_image(std::int64_t width, std::int64_t height, const PixelFormat& format) {
    return Image::from_callback(width, height, format, [](const Region&, const ImageView&) {});
}

void refuse_steps_that_suit_no_image(const std::vector<Step>& steps, const InputOpener& open) {
    for (const Step& step : steps) {
        refuse_if_wrong_for_all(step, open);
    }
}

std::set<std::string> further_input_paths(const std::vector<Step>& steps) {
    std::set<std::string> paths;
    for (const Step& step : steps) {
        for (const FurtherInput& input : step.further_inputs) {
            paths.insert(input.path);
        }
    }
    return paths;
}

FileSet images_of(const std::vector<std::string>& paths, const std::vector<Step>& steps) {
    FileSet images;
    for (const std::string& path : paths) {
        images.add(path);
    }
    for (const std::string& path : further_input_paths(steps)) {
        images.add(path);
    }
    return images;
}

}  // namespace polyglaze::cli
