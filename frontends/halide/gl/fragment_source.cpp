#include "gl/fragment_source.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::halide {
namespace {

using Parameter = FragmentShader::Parameter;
using Kind = Parameter::Kind;

constexpr std::string_view header_mark = "/// ";

// ES has no default precision for floats, and a low one for samplers. Halide's varyings become
// plain variables, which our `main` sets.
constexpr std::string_view prologue = R"(#ifdef GL_ES
precision highp float;
precision highp int;
precision highp sampler2D;
#endif
varying vec2 pgz_position;
#define varying
#define main pgz_main
)";

[[noreturn]] void refuse_header(std::string_view line) {
    base::fail(ErrorCode::build_failed, "the header line '{}' makes no sense", line);
}

/// Parses a word such as "uniformf2[3]" into the index of that component.
std::optional<std::size_t> slot_in(std::string_view word, std::string_view family) {
    if (!word.starts_with(family)) {
        return std::nullopt;
    }
    std::uint8_t vector = 0;
    const auto [end, error] = std::from_chars(word.data() + family.size(), word.end(), vector);
    const std::string_view rest(end, word.end());
    if (error != std::errc() || rest.size() != 3 || rest[0] != '[' || rest[1] < '0' ||
        rest[1] > '3') {
        return std::nullopt;
    }
    return 4 * vector + (rest[1] - '0');
}

void add_parameter(FragmentShader& shader, std::string_view line) {
    std::vector<std::string_view> words = base::split(line.substr(header_mark.size()), ' ');
    std::erase(words, "");
    words.resize(4);
    const auto add = [&](Kind kind, std::size_t slot) {
        shader.parameters.push_back({kind, std::string(words[1]), std::string(words[2]), slot});
    };
    const auto add_packed = [&](Kind kind, std::string_view family, std::size_t& vectors) {
        const std::optional<std::size_t> slot = slot_in(words[3], family);
        if (slot) {
            add(kind, *slot);
            vectors = std::max(vectors, *slot / 4 + 1);
        }
        return slot.has_value();
    };
    if (words[0] == "IN_BUFFER" && !words[2].empty()) {
        add(Kind::input, shader.inputs++);
    } else if (words[0] == "OUT_BUFFER") {
        add(Kind::output, 0);
    } else if (!add_packed(Kind::float_uniform, "uniformf", shader.float_vectors) &&
               !add_packed(Kind::integer_uniform, "uniformi", shader.integer_vectors) &&
               !add_packed(Kind::varying, "varyingf", shader.varying_vectors)) {
        refuse_header(line);
    }
}

std::string epilogue_for(const FragmentShader& shader, std::size_t planes) {
    std::string text = "#undef main\n";
    base::append_line(text, "uniform vec4 argument{}[{}];", planes, 3 * shader.varying_vectors);
    text += "void main() {\n  vec2 pgz_center = floor(pgz_position) + 0.5;\n";
    for (std::size_t vector = 0; vector < shader.varying_vectors; ++vector) {
        if (shader.text.find(fmt::format("_varyingf{};", vector)) != std::string::npos) {
            base::append_line(text,
                              "  _varyingf{0} = argument{1}[{2}] + pgz_center.x * argument{1}[{3}]"
                              " + pgz_center.y * argument{1}[{4}];",
                              vector, planes, 3 * vector, 3 * vector + 1, 3 * vector + 2);
        }
    }
    // A kernel with fewer channels sets only those.
    return text + "  gl_FragColor = vec4(0.0, 0.0, 0.0, 1.0);\n  pgz_main();\n}\n";
}

void complete(FragmentShader& shader) {
    if (std::ranges::count(shader.parameters, Kind::output, &Parameter::kind) != 1) {
        base::fail(ErrorCode::build_failed, "'{}' must have one OUT_BUFFER", shader.entry);
    }
    std::string text(prologue);
    std::size_t argument = 0;
    for (const Parameter& parameter : shader.parameters) {
        if (parameter.kind == Kind::input) {
            base::append_line(text, "#define {} argument{}", parameter.name, argument++);
        }
    }
    for (std::size_t vector = 0; vector < shader.float_vectors; ++vector) {
        base::append_line(text, "#define _uniformf{} argument{}", vector, argument++);
    }
    for (std::size_t vector = 0; vector < shader.integer_vectors; ++vector) {
        base::append_line(text, "#define _uniformi{} argument{}", vector, argument++);
    }
    shader.text = text + shader.text + epilogue_for(shader, argument);
}

}  // namespace

std::vector<FragmentShader> split_fragment_source(std::string_view source) {
    constexpr std::string_view opening = "/// KERNEL ";
    std::vector<FragmentShader> shaders;
    for (const std::string_view written : base::split(source, '\n')) {
        const std::string_view line = base::trim(written);
        if (line.starts_with(opening)) {
            shaders.push_back({std::string(line.substr(opening.size()))});
        } else if (shaders.empty()) {
            continue;  // Halide 8 and 10 start with macros that no shader uses.
        } else if (line.starts_with(header_mark)) {
            add_parameter(shaders.back(), line);
        } else {
            shaders.back().text.append(written) += '\n';
        }
    }
    std::ranges::for_each(shaders, complete);
    return shaders;
}

}  // namespace polyglaze::halide
