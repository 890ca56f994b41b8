#include "image/codegen/texture_code.hpp"

#include <array>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace polyglaze::image {
namespace {

struct Codec {
    std::string_view round;       ///< From a float {0} to one that a texture holds as it is.
    std::string_view from_bytes;  ///< From a texel {0} of a byte texture to a float.
    std::string_view to_bytes;
};

/// By `SampleType`. Drivers round as they like, so shaders leave them nothing to round.
constexpr std::array<Codec, 4> codecs{{
    {"integer_code({0}, 255.0) * (1.0 / 255.0)"},
    {"integer_code({0}, 65535.0) * (1.0 / 65535.0)", "code_in({0}) * (1.0 / 65535.0)",
     "texel_of_code(integer_code({0}, 65535.0))"},
    {"half_from_code(half_code({0}))", "half_from_code(code_in({0}))",
     "texel_of_code(half_code({0}))"},
    {"{0}", "float_from_bytes(bytes_in({0}))", "texel_of_float({0})"},
}};

const Codec& codec_of(const Packing& packing) {
    return codecs.at(static_cast<std::size_t>(packing.format.type));
}

std::string applied(std::string_view pattern, const std::string& operand) {
    return fmt::format(fmt::runtime(pattern), operand);
}

std::string texture_uniforms(std::string_view name) {
    return fmt::format("uniform ivec4 {0}_rect;\nuniform ivec3 {0}_at;\n", name);
}

}  // namespace

std::string texture_prelude() {
    return std::string(base::embedded_text("src/compiler/backends/glsl/float_from_bytes.glsl"))
        .append(base::embedded_text("src/image/codegen/texels.glsl"));
}

std::string texture_load_function(std::string_view name, const Packing& packing) {
    const std::string_view components = stored_components(packing.format);
    std::string text = texture_uniforms(name);
    base::append_line(text, R"(uniform sampler2D {0};
vec4 load_{0}(ivec2 p) {{
    p = {0}_at.xy + clamp(p, {0}_rect.xy, {0}_rect.zw - 1) * ivec2({1}, {0}_at.z);
    vec4 color = vec4(1);)",
                      name, packing.texels_per_pixel());
    if (packing.storage == Storage::texture) {
        base::append_line(text, "    color.{} = texelFetch({}, p, 0).{};", components, name,
                          std::string_view("xyzw").substr(0, components.size()));
    } else {
        for (std::size_t i = 0; i < components.size(); ++i) {
            const std::string texel = fmt::format("texelFetch({}, p + ivec2({}, 0), 0)", name, i);
            base::append_line(text, "    color.{} = {};", components[i],
                              applied(codec_of(packing).from_bytes, texel));
        }
    }
    base::append_line(text, "    return color.{};\n}}",
                      has_color(packing.format) ? "rgba" : "rrra");
    return text;
}

std::string drawing_main(std::string_view name, const Packing& packing) {
    const std::string_view components = stored_components(packing.format);
    const auto sample = [&](std::size_t i) { return fmt::format("color.{}", components[i]); };
    std::string text = texture_uniforms(name);
    base::append_line(text, R"(layout(location = 0) out vec4 {0};
void main() {{
    ivec2 texel = ivec2(gl_FragCoord.xy) - {0}_at.xy;
    vec4 color = compute(ivec2(texel.x / {1}, texel.y * {0}_at.z));)",
                      name, packing.texels_per_pixel());
    if (packing.storage == Storage::byte_texture) {
        base::append_line(text, "    float own = {};", sample(0));
        for (std::size_t i = 1; i < components.size(); ++i) {
            base::append_line(text, "    own = mix(own, {}, texel.x % {} == {});", sample(i),
                              components.size(), i);
        }
        return text +
               fmt::format("    {} = {};\n}}\n", name, applied(codec_of(packing).to_bytes, "own"));
    }
    // Grey shows as grey in a framebuffer with more channels.
    std::array<std::string, 4> samples{"0", "0", "0", "1"};
    for (std::size_t i = 0; i < (components.size() == 1 ? 3 : components.size()); ++i) {
        samples.at(i) = applied(codec_of(packing).round, sample(i % components.size()));
    }
    return text + fmt::format("    {} = vec4({});\n}}\n", name, fmt::join(samples, ", "));
}

}  // namespace polyglaze::image
