#include "compiler/backends/glsl/arrays.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "compiler/passes/loop_probe.hpp"

namespace polyglaze::compiler {
namespace {

using base::append_line;
using ir::Scalar;
using ir::Space;

constexpr std::string_view table_readers_for_uint = R"(uint table_word(uint i) {{
    uvec4 bytes = uvec4(bytes_in(table_texel(i % {0}u, i / {0}u)));
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}}
)";

constexpr std::string_view table_readers_for_int = R"(vec4 table_bytes(int i) {{
    int row = pgz_quotient(i, {0});
    return bytes_in(table_texel(i - row * {0}, row));
}}
int table_integer(int i) {{
    ivec4 bytes = ivec4(table_bytes(i));
    return bytes.x + 256 * (bytes.y + 256 * (bytes.z + 256 * (bytes.w - 256 * int(bytes.w > 127))));
}}
)";

void pad(std::vector<std::uint32_t>& words, std::size_t multiple) {
    words.resize((words.size() + multiple - 1) / multiple * multiple);
}

}  // namespace

std::string GlslArrays::name_of(std::uint32_t index) {
    return fmt::format("a{}", index);
}

GlslArrays::GlslArrays(const ir::Program& program, const Usage& usage, const GlslDialect& dialect)
    : program_(program), usage_(usage), dialect_(dialect), syntax_(program, dialect) {
    kernel_interface_.group_size = program.group_size;
    for (const auto& [index, use] : usage.arrays) {
        if (program.arrays[index].space != Space::uniform) {
            declare(index, use);
        }
    }
    // Textures take up uniform vectors too, so the uniforms are placed after them.
    for (const auto& [index, use] : usage.arrays) {
        if (program.arrays[index].space == Space::uniform) {
            place_uniform(index, use);
        }
    }
    declare_table();
    declare_blocks();
}

void GlslArrays::declare(std::uint32_t index, const Usage::ArrayUse& use) {
    const ir::Array& array = program_.arrays[index];
    const std::string name = name_of(index);
    const std::string type = syntax_.type(array.type, scalars_per_element(index));
    switch (array.space) {
        case Space::local:
            if (needs_select_chain(index)) {
                declare_with_select_chain(index);
            } else {
                append_line(locals_, "    {} {}[{}];", type, name, array.length);
            }
            break;
        case Space::shared:
            append_line(globals_, "shared {} {}[{}];", type, name,
                        array.length / scalars_per_element(index));
            break;
        case Space::buffer:
            kernel_interface_.memory.push_back({array.slot, use.written});
            declare_buffer(name, type, use.written, array.sharing);
            break;
        case Space::texture:
            kernel_interface_.memory.push_back({array.slot, false, true});
            declare_texture(name);
            break;
        case Space::constant: declare_constant(index); break;
        case Space::fragment_position:  // In ES 2 gl_FragCoord is `mediump`, so our driver adds
                                        // this.
            globals_ += dialect_.is_es2() ? "varying vec2 pgz_position;\n" : "";
            break;
        case Space::target: declare_target(index); break;
        default: break;
    }
}

std::size_t GlslArrays::scalars_per_element(std::uint32_t index) const {
    return usage_.arrays.at(index).scalars_per_element();
}

bool GlslArrays::needs_select_chain(std::uint32_t index) const {
    return dialect_.is_es2() && program_.arrays[index].space == Space::local &&
           usage_.arrays.at(index).indexed_at_run_time;
}

/// The functions compare the index with each constant index in turn. A loop would use up the few
/// iterations that such drivers allow.
void GlslArrays::declare_with_select_chain(std::uint32_t index) {
    const ir::Array& array = program_.arrays[index];
    const std::string name = name_of(index);
    std::string reads;
    std::string writes;
    for (std::uint64_t i = 0; i < array.length; ++i) {
        append_line(reads, "    x = i == {1} ? {0}[{1}] : x;", name, i);
        append_line(writes, "    {0}[{1}] = i == {1} ? x : {0}[{1}];", name, i);
    }
    append_line(globals_, R"({0} {1}[{2}];
{0} {1}_get(int i) {{
    {0} x = {1}[0];
{3}    return x;
}}
void {1}_set(int i, {0} x) {{
{4}}})",
                syntax_.type(array.type), name, array.length, reads, writes);
}

void GlslArrays::declare_buffer(std::string_view name, std::string_view type, bool written,
                                ir::Sharing sharing) {
    constexpr std::array qualifiers{"restrict ", "", "coherent volatile "};
    append_line(globals_,
                "layout(std430, binding = {0}) {1}{2}buffer Argument{0} {{ {3} {4}[]; }};",
                arguments_++, qualifiers.at(static_cast<std::size_t>(sharing)),
                written ? "" : "readonly ", type, name);
}

/// Defines the macro `NAME(x, y)`. It avoids `texelFetch`, which decodes sRGB even if told not to.
void GlslArrays::declare_texture(std::string_view name) {
    const std::string sampler = fmt::format("argument{}", arguments_++);
    append_line(globals_, "uniform sampler2D {};", sampler);
    if (dialect_.has_texture_size()) {
        append_line(globals_,
                    "#define {0}(x, y) textureLod({1}, (vec2(x, y) + 0.5) / vec2(textureSize({1}, "
                    "0)), 0.0)",
                    name, sampler);
        return;
    }
    append_line(globals_, "uniform vec2 {}_texel;", sampler);
    append_line(globals_, "#define {0}(x, y) texture2D({1}, (vec2(x, y) + 0.5) * {1}_texel)", name,
                sampler);
}

void GlslArrays::declare_constant(std::uint32_t index) {
    const ir::Array& array = program_.arrays[index];
    if (dialect_.is_es2()) {  // GLSL ES 1.00 has no array constructors.
        std::vector<std::uint32_t>& table = kernel_interface_.blocks[KernelInterface::table];
        uniforms_[index] = {.block = KernelInterface::table, .offset = table.size()};
        table.insert(table.end(), array.contents.begin(), array.contents.end());
        return;
    }
    std::vector<std::string> contents;
    contents.reserve(array.contents.size());
    for (const ir::Bits bits : array.contents) {
        contents.push_back(syntax_.literal(array.type, bits));
    }
    append_line(globals_, "const {0} {1}[{2}] = {0}[{2}]({3});", syntax_.type(array.type),
                name_of(index), array.length, fmt::join(contents, ", "));
}

void GlslArrays::declare_target(std::uint32_t index) {
    const std::size_t location = kernel_interface_.targets.size();
    const ir::Array& array = program_.arrays[index];
    kernel_interface_.targets.push_back({array.slot, true});
    if (dialect_.has_bit_operations()) {
        append_line(globals_, "layout(location = {}) out vec4 {};", location, name_of(index));
    } else {
        append_line(globals_, "#define {} gl_FragData[{}]", name_of(index), location);
    }
}

void GlslArrays::place_uniform(std::uint32_t index, const Usage::ArrayUse& use) {
    using enum KernelInterface::Block;
    const ir::Array& array = program_.arrays[index];
    // Each texture and the table may take a uniform vector, and each block may end in a partial
    // one.
    const std::uint64_t reserved =
        std::min(kernel_interface_.memory.size() + 3, dialect_.uniform_vectors);
    const std::uint64_t capacity =
        std::min(max_words_by_value, 4 * (dialect_.uniform_vectors - reserved));
    const std::uint64_t used =
        kernel_interface_.blocks[values].size() + kernel_interface_.blocks[integers].size();

    KernelInterface::Block block =
        array.type == Scalar::f32 || dialect_.has_bit_operations() ? values : integers;
    // The loop probe's word must go by value, and fits in what is reserved for partial vectors.
    const bool fits = used + array.length <= capacity || array.slot == ir::loop_probe_slot;
    if (use.indexed_at_run_time || !fits) {
        block = table;
    }
    uniforms_[index] = kernel_interface_.add_uniform(array, block);
}

void GlslArrays::declare_table() {
    std::vector<std::uint32_t>& table = kernel_interface_.blocks[KernelInterface::table];
    if (table.empty()) {
        return;
    }
    if (dialect_.has_buffers()) {
        declare_buffer("table", "uint", false);
        append_line(globals_, "#define table_word(i) table[i]");
        return;
    }
    pad(table, KernelInterface::table_width);
    declare_texture("table_texel");
    globals_ += base::embedded_text("src/compiler/backends/glsl/float_from_bytes.glsl");
    globals_ += fmt::format(fmt::runtime(dialect_.has_bit_operations() ? table_readers_for_uint
                                                                       : table_readers_for_int),
                            KernelInterface::table_width);
}

void GlslArrays::declare_blocks() {
    for (const auto block : {KernelInterface::values, KernelInterface::integers}) {
        std::vector<std::uint32_t>& words = kernel_interface_.blocks.at(block);
        if (words.empty()) {
            continue;
        }
        pad(words, 4);
        const bool reals = block == KernelInterface::values && !dialect_.has_bit_operations();
        append_line(globals_, "uniform {0} argument{1}[{2}];\n#define block{3} argument{1}",
                    syntax_.type(reals ? Scalar::f32 : Scalar::i32, 4), arguments_++,
                    words.size() / 4, static_cast<int>(block));
    }
}

}  // namespace polyglaze::compiler
