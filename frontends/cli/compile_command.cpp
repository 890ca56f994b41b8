#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>
#include <ranges>

#include "commands.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/diagnostics.hpp"
#include "polyglaze/error.hpp"
#include "steps.hpp"

namespace polyglaze::cli {
namespace {

/// No image is opened, so the user need not name any.
void add_missing_inputs(Step& step) {
    for (const std::string& name : step.filter.inputs() | std::views::drop(1)) {
        if (std::ranges::count(step.further_inputs, name, &FurtherInput::name) == 0) {
            step.further_inputs.push_back({.name = name});
        }
    }
}

/// Further inputs get the first size that suits: a frame's, its chroma's or a 3D table's.
Image apply_with_stand_ins(const Image& image, const Step& step, const ImageView& frame) {
    static constexpr std::array<FrameSize, 3> sizes{{{1920, 1080}, {960, 540}, {33, 33 * 33 + 1}}};
    std::exception_ptr first_error;
    for (const FrameSize& size : sizes) {
        const Image stand_in(ImageView{frame.data, size.width, size.height});
        try {
            return apply_step(image, step, [&](const std::string& path) {
                return is_cube_path(path) ? Image::from_cube_file(path) : stand_in;
            });
        } catch (const Error&) {
            if (!first_error) {
                first_error = std::current_exception();
            }
        }
    }
    std::rethrow_exception(first_error);
}

}  // namespace

void print_generated_code(const CompileRequest& request) {
    // The pixels are never read. Their size is a usual one, because a reach may depend on it.
    const PixelBuffer frame(1920, 1080, rgba8);
    Image result(frame.view());
    for (Step& step : parse_steps(request.steps)) {
        add_missing_inputs(step);
        result = apply_with_stand_ins(result, step, frame.view());
    }
    fmt::print("{}", generated_code(result, request.target));
}

}  // namespace polyglaze::cli
