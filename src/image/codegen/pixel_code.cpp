#include "image/codegen/pixel_code.hpp"

#include "base/text.hpp"
#include "image/pixels/page_grid.hpp"

namespace polyglaze::image {
namespace {

using base::append_line;

/// A buffer's element: a whole pixel where that is one aligned access, else one sample.
struct Element {
    std::string_view type;
    std::string_view decode;  ///< From an element {0} to floats.
    std::string_view encode;  ///< From floats {0} to an element.
    bool whole_pixel = false;
};

Element sample_element(SampleType type) {
    switch (type) {
        case SampleType::u8:
            return {"uint8_t", "unpackUnorm4x8(uint({0})).x",
                    "uint8_t(packUnorm4x8(vec4({0}, 0, 0, 0)))"};
        case SampleType::u16:
            return {"uint16_t", "unpackUnorm2x16(uint({0})).x",
                    "uint16_t(packUnorm2x16(vec2({0}, 0)))"};
        case SampleType::f16:
            return {"uint16_t", "unpackHalf2x16(uint({0})).x",
                    "uint16_t(packHalf2x16(vec2({0}, 0)))"};
        default: return {"float", "{0}", "{0}"};
    }
}

Element element_of(const Packing& packing) {
    if (packing.planar || packing.format.channels != 4) {
        return sample_element(packing.format.type);
    }
    switch (packing.format.type) {
        case SampleType::u8: return {"uint", "unpackUnorm4x8({0})", "packUnorm4x8({0})", true};
        case SampleType::u16:
            return {"uvec2", "vec4(unpackUnorm2x16({0}.x), unpackUnorm2x16({0}.y))",
                    "uvec2(packUnorm2x16({0}.xy), packUnorm2x16({0}.zw))", true};
        case SampleType::f16:
            return {"uvec2", "vec4(unpackHalf2x16({0}.x), unpackHalf2x16({0}.y))",
                    "uvec2(packHalf2x16({0}.xy), packHalf2x16({0}.zw))", true};
        default: return {"vec4", "{0}", "{0}", true};
    }
}

std::string declarations(std::string_view name, const Element& element) {
    return fmt::format(
        "layout(std430) buffer Buffer_{0} {{ {1} data[]; }} {0};\n"
        "uniform ivec4 {0}_rect;\nuniform ivec2 {0}_at;\n",
        name, element.type);
}

/// Statements that define `size`, and the `index` of the first element of the pixel `p`.
std::string locate(std::string_view name, const Packing& packing) {
    const bool one_element = packing.planar || element_of(packing).whole_pixel;
    return fmt::format(
        "    ivec2 size = {0}_rect.zw - {0}_rect.xy;\n"
        "    int index = {0}_at.x + p.y * {0}_at.y + p.x * {1};\n",
        name, one_element ? 1 : packing.format.channels);
}

std::string sample_of(std::string_view name, const Packing& packing, std::size_t channel) {
    return fmt::format("{}.data[index + {}{}]", name, channel,
                       packing.planar ? " * size.x * size.y" : "");
}

}  // namespace

std::int64_t element_bytes(const Packing& packing) {
    return sample_size(packing.format.type) * (element_of(packing).whole_pixel ? 4 : 1);
}

std::string load_function(std::string_view name, const Packing& packing) {
    const Element element = element_of(packing);
    const std::string_view components = stored_components(packing.format);
    std::string text = declarations(name, element);
    append_line(text, "vec4 load_{0}(ivec2 p) {{\n    p = clamp(p, {0}_rect.xy, {0}_rect.zw - 1);",
                name);
    append_line(text, "{}    vec4 color = vec4(1);", locate(name, packing));
    if (element.whole_pixel) {
        append_line(text, "    {} bits = {}.data[index];", element.type, name);
        append_line(text, "    color.{} = {};", components,
                    fmt::format(fmt::runtime(element.decode), "bits"));
    } else {
        for (std::size_t channel = 0; channel < components.size(); ++channel) {
            append_line(
                text, "    color.{} = {};", components[channel],
                fmt::format(fmt::runtime(element.decode), sample_of(name, packing, channel)));
        }
    }
    append_line(text, "    return color.{};\n}}", has_color(packing.format) ? "rgba" : "rrra");
    return text;
}

std::string paged_load_function(std::string_view name, const Packing& packing) {
    constexpr std::string_view lookup =
        R"(layout(std430) buffer {0}_table_block {{ uint data[]; }} {0}_table;
uniform ivec2 {0}_size;
vec4 load_{0}(ivec2 p) {{
    const int edge = {1};
    p = clamp(p, ivec2(0), {0}_size - 1);
    ivec2 page = p / edge, inner = p - page * edge;
    int number = page.y * (({0}_size.x + edge - 1) / edge) + page.x;
    uint entry = {0}_table.data[number];
    if ((entry & {2}u) == 0u) {{
        {0}_table.data[number] = entry | {2}u;
    }}
    int index = inner.y * min(edge, {0}_size.x - page.x * edge) + inner.x;
    return load_{0}_frames(ivec2(index % edge, int(entry >> {3}) * edge + index / edge));
}}
)";
    return load_function(fmt::format("{}_frames", name), packing) +
           fmt::format(lookup, name, PageGrid::edge, PageGrid::was_read, PageGrid::flag_bits);
}

std::string store_function(std::string_view name, const Packing& packing) {
    const Element element = element_of(packing);
    const std::string_view components = stored_components(packing.format);
    std::string text = declarations(name, element);
    text += fmt::format("void store_{}(ivec2 p, vec4 color) {{\n{}", name, locate(name, packing));
    if (element.whole_pixel) {
        append_line(text, "    {}.data[index] = {};", name,
                    fmt::format(fmt::runtime(element.encode), fmt::format("color.{}", components)));
    } else {
        for (std::size_t channel = 0; channel < components.size(); ++channel) {
            append_line(text, "    {} = {};", sample_of(name, packing, channel),
                        fmt::format(fmt::runtime(element.encode),
                                    fmt::format("color.{}", components[channel])));
        }
    }
    return text + "}\n";
}

}  // namespace polyglaze::image
