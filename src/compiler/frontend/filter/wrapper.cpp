#include "compiler/frontend/filter/wrapper.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "compiler/frontend/spirv/module.hpp"

namespace polyglaze::compiler {
namespace {

using base::append_line;

// A stage's inputs are samplers, its position is the invocation's, and its result goes to a buffer.
// Lowering turns those into the arrays that `StageCode` describes.

constexpr std::string_view sampler_prefix = "pgz_input";

constexpr std::string_view stage_interface = R"(
layout(std430) buffer pgz_Result { vec4 pgz_result[]; };
ivec2 pgz_position() { return ivec2(gl_LocalInvocationID.x, gl_LocalInvocationID.y); }
)";

/// GLSL cannot pass a function. So `pgz_sample` calls an overload of the input's own function.
constexpr std::string_view sample_macro = R"(
struct pgz_Point { ivec2 pixel; vec2 offset; };
#define pgz_sample(image, pixel, offset) image(pgz_Point(pixel, offset))
)";

// The functions of the input {0}. Each is one line, which is that of the input's pragma.

/// Lowering takes the gather for a bilinear sample.
constexpr std::string_view input_functions =
    "vec4 {0}(ivec2 p) {{ return texelFetch({1}, p, 0); }} "
    "vec4 {0}(pgz_Point p) {{ return textureGatherOffset({1}, p.offset, p.pixel); }}";

/// For a stage that does not declare the input. If the function {1} is called, its name shows in
/// the module.
constexpr std::string_view undeclared_input_functions =
    "vec4 {1}() {{ return vec4(0); }} "
    "vec4 {0}(ivec2 p) {{ return {1}(); }} "
    "vec4 {0}(pgz_Point p) {{ return {1}(); }}";

constexpr std::string_view undeclared_prefix = "pgz_undeclared_";

std::string sampler_name(std::size_t input) {
    return fmt::format("{}{}", sampler_prefix, input);
}

std::string functions_of_input(const std::string& image, const Stage& stage) {
    const auto input = std::ranges::find(stage.inputs, image, &StageInput::image);
    if (input == stage.inputs.end()) {
        return fmt::format(undeclared_input_functions, image,
                           std::string(undeclared_prefix) + image);
    }
    return fmt::format(input_functions, image, sampler_name(input - stage.inputs.begin()));
}

/// The call of a stage's `mainPixel` or `mainColor`, which has been renamed to `function`.
std::string entry_point_call(const Stage& stage, const std::string& function) {
    if (stage.is_pixel) {
        return function + "(pgz_position())";
    }
    std::vector<std::string> colors;
    colors.reserve(stage.inputs.size());
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
        colors.push_back(fmt::format("pgz_read{}()", i));
    }
    return fmt::format("{}({})", function, fmt::join(colors, ", "));
}

/// What `entry_point_call` and the inputs' functions need.
std::string stage_declarations(const Stage& stage) {
    std::string text(stage_interface);
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
        append_line(text, "uniform sampler2D {};", sampler_name(i));
        if (!stage.is_pixel) {
            append_line(text, "vec4 pgz_read{}() {{ return texelFetch({}, pgz_position(), 0); }}",
                        i, sampler_name(i));
        }
    }
    return text;
}

}  // namespace

std::string Wrapper::entry_point(const Step& step, std::string_view function) const {
    if (&step == &filter_.steps.back()) {
        return std::string(function);
    }
    return fmt::format("pgz_{}{}", function, step.line);
}

std::uint32_t Wrapper::input_of_sampler(std::string_view name) {
    return static_cast<std::uint32_t>(std::stoul(std::string(name.substr(sampler_prefix.size()))));
}

/// `stage` is null for a shader that runs no stage. There, every input reads as zero.
std::string Wrapper::declarations(const Stage* stage) const {
    std::string text = "#version 450";
    text += sample_macro;
    text += stage != nullptr ? stage_declarations(*stage) : "";
    for (const std::string_view name : predefined_uniforms) {
        append_line(text, "uniform bool {};", name);
    }
    const Stage no_stage;
    std::set<std::string> pending(filter_.sized_images.begin(), filter_.sized_images.end());
    for (const Step& step : filter_.steps) {
        for (const StageInput& input : step.stage.inputs) {
            if (pending.erase(input.image) > 0) {
                append_line(text, "#line {}\n{} uniform ivec2 {};", input.line,
                            functions_of_input(input.image, stage != nullptr ? *stage : no_stage),
                            size_uniform(input.image));
            }
        }
    }
    for (const std::string& image : pending) {
        append_line(text, "uniform ivec2 {};", size_uniform(image));
    }
    return text + parameter_companions();
}

/// The constants that `choices` declares, and the counts that `optional` does.
std::string Wrapper::parameter_companions() const {
    std::string text;
    for (const auto& [parameter, line, names] : outline_.choices) {
        for (std::size_t value = 0; value < names.size(); ++value) {
            append_line(text, "#line {}\nconst int {}_{} = {};", line, parameter, names[value],
                        value);
        }
    }
    for (const auto& [parameter, line] : outline_.optionals) {
        append_line(text, "#line {}\nuniform int {};", line, count_uniform(parameter));
    }
    return text;
}

/// The user's text, with macros that give each stage's function a name of its own.
std::string Wrapper::user_text() const {
    std::map<int, const Step*> stages;
    for (const Step& step : filter_.steps) {
        if (!step.is_use() && !step.name.empty()) {
            stages[step.line] = &step;
        }
    }
    std::string text = "#line 1\n";
    int number = 0;
    for (const std::string& line : source_.lines()) {
        if (const auto stage = stages.find(++number); stage != stages.end()) {
            for (const char* function : {"mainColor", "mainPixel"}) {
                append_line(text, "#undef {0}\n#define {0} {1}", function,
                            entry_point(*stage->second, function));
            }
            append_line(text, "#line {}", number);
        }
        append_line(text, "{}", line);
    }
    return text;
}

spirv::Words Wrapper::compile_declarations() const {
    // With our `main` first, an unclosed brace or a second `main` is blamed on the user's line.
    return compile_glsl(declarations(nullptr) + "void main() {}\n" + user_text(), source_.name(),
                        Uncalled::keep);
}

spirv::Words Wrapper::compile_with(std::string_view code) const {
    return compile_glsl((declarations(nullptr) + user_text()).append(code), source_.name(),
                        Uncalled::drop);
}

spirv::Words Wrapper::compile_stage(const Step& step) const {
    const Stage& stage = step.stage;
    const std::string function = entry_point(step, stage.is_pixel ? "mainPixel" : "mainColor");
    std::string text = declarations(&stage) + user_text();
    append_line(text, "#line {}\nvoid main() {{ pgz_result[0] = {}; }}", step.line,
                entry_point_call(stage, function));
    spirv::Words binary = compile_glsl(text, source_.name(), Uncalled::drop);

    for (const spirv::Instruction& instruction : spirv::Module(binary).instructions) {
        const std::string name = instruction.op == spv::OpName ? instruction.text(1) : "";
        if (name.starts_with(undeclared_prefix)) {
            source_.fail_at(step.line, ErrorCode::invalid_filter,
                            "the stage '{0}' reads '{1}' but has no #pragma input({1}) of its own",
                            step.name,
                            spirv::without_signature(name).substr(undeclared_prefix.size()));
        }
    }
    return binary;
}

}  // namespace polyglaze::compiler
