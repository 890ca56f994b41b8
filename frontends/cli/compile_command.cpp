#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "commands.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/diagnostics.hpp"
#include "steps.hpp"

namespace polyglaze::cli {
namespace {

/// No file is opened, so the user need not name any.
void add_missing_inputs(Step& step) {
    for (const std::string& name : step.filter.inputs() | std::views::drop(1)) {
        if (std::ranges::count(step.further_inputs, name, &FurtherInput::name) == 0) {
            step.further_inputs.push_back({.name = name});
        }
    }
}

}  // namespace

void print_generated_code(const CompileRequest& request) {
    std::vector<Step> steps = parse_steps(request.steps);
    for (Step& step : steps) {
        add_missing_inputs(step);
    }
    // The pixels are never read. Their size is a usual one, because a reach may depend on it.
    const PixelBuffer pixels(1920, 1080, rgba8);
    const auto placeholder = [&pixels](const std::string& /*path*/) {
        return Image(pixels.view());
    };
    const Image result = apply_steps(Image(pixels.view()), steps, placeholder);
    fmt::print("{}", generated_code(result, request.target));
}

}  // namespace polyglaze::cli
