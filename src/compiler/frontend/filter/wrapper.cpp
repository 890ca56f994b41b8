#include "compiler/frontend/filter/wrapper.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "compiler/frontend/spirv/module.hpp"

namespace polyglaze::compiler {
namespace {

using base::append_line;

/// Stands behind an input in the stages that do not declare it, so that a read shows.
constexpr std::string_view undeclared_prefix = "pgz_undeclared_";

}  // namespace

std::string Wrapper::entry_point(const Step& step, std::string_view function) const {
    if (&step == &filter_.steps.back()) {
        return std::string(function);
    }
    return fmt::format("pgz_{}{}", function, step.line);
}

std::string Wrapper::declarations(const Stage& stage) const {
    std::string text = "#version 450\n";
    append_line(text, "ivec2 {}position() {{ return ivec2(0); }}", import_prefix);
    append_line(text, "void {}result(vec4 color) {{}}", import_prefix);
    for (const std::string_view name : predefined_uniforms) {
        append_line(text, "uniform bool {};", name);
    }
    std::map<std::string, std::string> readers;
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
        const std::string& reader = readers[stage.inputs[i].image] =
            fmt::format("{}read{}", import_prefix, i);
        append_line(text, "vec4 {}(ivec2 p) {{ return vec4(0); }}", reader);
    }
    std::set<std::string> pending(filter_.sized_images.begin(), filter_.sized_images.end());
    for (const Step& step : filter_.steps) {
        for (const StageInput& input : step.stage.inputs) {
            if (pending.erase(input.image) == 0) {
                continue;
            }
            append_line(text, "#line {}", input.line);
            const auto [reader, is_undeclared] =
                readers.try_emplace(input.image, std::string(undeclared_prefix) + input.image);
            if (is_undeclared) {
                text += fmt::format("vec4 {}(ivec2 p) {{ return vec4(0); }} ", reader->second);
            }
            append_line(text, "vec4 {}(ivec2 p) {{ return {}(p); }} uniform ivec2 {};", input.image,
                        reader->second, size_uniform(input.image));
        }
    }
    for (const std::string& image : pending) {
        append_line(text, "uniform ivec2 {};", size_uniform(image));
    }
    return text + parameter_companions();
}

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

/// Macros give each stage's function a name of its own.
std::string Wrapper::users_text() const {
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
    return compile_glsl(declarations({}) + "void main() {}\n" + users_text(), source_.name(),
                        Uncalled::keep);
}

spirv::Words Wrapper::compile_with(std::string_view code) const {
    return compile_glsl((declarations({}) + users_text()).append(code), source_.name(),
                        Uncalled::drop);
}

spirv::Words Wrapper::compile_stage(const Step& step) const {
    const Stage& stage = step.stage;
    std::vector<std::string> arguments;
    if (stage.is_pixel) {
        arguments.push_back(fmt::format("{}position()", import_prefix));
    } else {
        for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
            arguments.push_back(fmt::format("{0}read{1}({0}position())", import_prefix, i));
        }
    }
    std::string text = declarations(stage) + users_text();
    append_line(text, "#line {}\nvoid main() {{ {}result({}({})); }}", step.line, import_prefix,
                entry_point(step, stage.is_pixel ? "mainPixel" : "mainColor"),
                fmt::join(arguments, ", "));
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
