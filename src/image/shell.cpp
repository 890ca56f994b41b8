#include "image/shell.hpp"

#include <algorithm>
#include <map>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "image/pixel_code.hpp"
#include "image/texture_code.hpp"

namespace polyglaze::image {
namespace {

using base::append_line;

constexpr std::string_view header = R"(#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
)";

constexpr std::string_view block_header = R"(const ivec2 block = ivec2({0}, {1});
const int invocations = {2};
layout(local_size_x = {2}) in;
uniform ivec4 area;
ivec2 cell;  // Where in its block the pixel that is being computed lies.
)";

// Blocks are anchored to the image, not to the tile, so a pixel meets the same instructions under
// any tiling. And all invocations take the same path through the loops, so that lanes stay merged.

constexpr std::string_view main_start = R"(void main() {
    ivec2 origin = (ivec2(uvec2(area.xy) / uvec2(block)) + ivec2(gl_WorkGroupID.xy)) * block;
    ivec2 first = max(area.xy - origin, 0);
    ivec2 last = min(area.zw - origin, block) - 1;
    int id = int(gl_LocalInvocationID.x);
)";

/// Fills the rows of shared memory that the actual reach touches.
constexpr std::string_view staging = R"(    {{
        const ivec2 size = ivec2({1}, {2}), halo = ivec2({3}, {4});
        const int even_end = size.x * size.y / invocations * invocations;
        int start = ((first.y + halo.y - {0}_reach.y) * size.x) & -invocations;
        int end = (last.y + 1 + halo.y + {0}_reach.y) * size.x;
        for (int i = start; i < min(end, even_end); i += invocations) {{
            {0}_fill(origin - halo, i + id);
        }}
        if (even_end + id < end && even_end < size.x * size.y) {{
            {0}_fill(origin - halo, even_end + id);
        }}
    }}
)";

/// An invocation whose pixel lies outside the area computes one inside, and drops it.
constexpr std::string_view main_end = R"(    const int columns = min(block.x, invocations);
    const ivec2 sweep = ivec2(columns, invocations / columns);
    for (int y = 0; y < block.y; y += sweep.y) {
        for (int x = 0; x < block.x; x += sweep.x) {
            if (ivec2(x, y) != clamp(ivec2(x, y), first & -sweep, last)) {
                continue;
            }
            ivec2 own = ivec2(x, y) + ivec2(uint(id) % columns, uint(id) / columns);
            cell = clamp(own, first, last);
            vec4 color = compute(origin + cell);
            if (cell == own) {
                store_result(origin + cell, color);
            }
        }
    }
}
)";

compute::Words words_of(std::initializer_list<std::int64_t> numbers) {
    return {numbers.begin(), numbers.end()};
}

compute::Words words_of(const Rect& rect) {
    return words_of({rect.left, rect.top, rect.right, rect.bottom});
}

std::string input_name(std::size_t index) {
    return fmt::format("input{}", index);
}

/// A node's alpha, if it is known, is written as a constant, so that nothing computes it.
std::string with_known_alpha(const Node& node, const std::string& value) {
    return node.opaque ? "vec4(" + value + ".rgb, 1)" : value;
}

class ShellWriter {
public:
    ShellWriter(const Plan& plan, const Pass& pass)
        : pass_(pass),
          output_(plan.slots[pass.output].packing),
          draws_(plan.draws(pass)),
          text_(shell_.shader.shell) {
        text_.append(header).append(base::embedded_text("src/image/encodings.glsl"));
        const auto is_texture = [&](const Pass::Input& input) {
            return plan.slots[input.slot].packing.storage != Storage::buffer;
        };
        if (draws_ || std::ranges::any_of(pass.inputs, is_texture)) {
            text_ += texture_prelude();
        }
        if (draws_) {
            shell_.shader.stage = compiler::ShaderStage::fragment;
        } else {
            shell_.shader.lanes = pass.block.lanes;
            text_ += fmt::format(block_header, pass.block.size.width, pass.block.size.height,
                                 pass.block.invocations * pass.block.lanes);
        }
        for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
            auto write_load = is_texture(pass.inputs[i]) ? texture_load_function : load_function;
            if (plan.pages(pass.inputs[i])) {
                write_load = paged_load_function;
            }
            text_ += write_load(input_name(i), plan.slots[pass.inputs[i].slot].packing);
            loads_[pass.inputs[i].node] = input_name(i);
        }
    }

    Shell write() {
        for (const Node* node : pass_.computed) {
            if (const auto* call = std::get_if<StageCall>(&node->operation)) {
                write_stage(*node, *call);
            }
        }
        write_value_function("compute", *pass_.result, "");
        if (draws_) {
            text_ += drawing_main("result", output_);
        } else {
            text_.append(store_function("result", output_)).append(main_start).append(staging_);
            text_.append(staging_.empty() ? "" : "    barrier();\n").append(main_end);
        }
        return std::move(shell_);
    }

private:
    /// Writes what a stage imports. Each stage has a position and values of its own.
    void write_stage(const Node& node, const StageCall& call) {
        const std::string prefix = prefixes_[&node] =
            fmt::format("s{}", shell_.shader.instances.size());
        shell_.shader.instances.push_back({prefix, {call.stage, &call.stage->part}});
        for (const auto& [name, words] : *call.uniforms) {
            shell_.arguments.uniforms[compiler::linked_uniform(prefix, name)] = words;
        }
        append_line(text_, "ivec2 {0}_p;\nvec4 {0}_color;\nvoid {0}_main() {{}}", prefix);
        append_line(text_, "ivec2 {0}_position() {{ return {0}_p; }}", prefix);
        append_line(text_, "void {0}_result(vec4 color) {{ {0}_color = color; }}", prefix);
        for (std::size_t i = 0; i < node.inputs.size(); ++i) {
            const std::string name = fmt::format("{}_in{}", prefix, i);
            const std::string value = write_edge(node, node.inputs[i], name, prefix + "_p");
            append_line(text_, "vec4 {}_read{}(ivec2 q) {{ return {}; }}", prefix, i, value);
        }
    }

    /// Returns the expression for a read at `q` by a stage that is at `position`.
    std::string write_edge(const Node& node, const Edge& edge, const std::string& name,
                           const std::string& position) {
        if (node.reads_in_place(edge)) {
            append_line(text_, "vec4 {};", name);
            return name;
        }
        const Size& size = edge.from->size;
        append_line(text_, "uniform ivec2 {0}_reach;\nuniform ivec2 {0}_last;", name);
        shell_.arguments.uniforms[name + "_reach"] = words_of({edge.reach.x, edge.reach.y});
        shell_.arguments.uniforms[name + "_last"] = words_of({size.width - 1, size.height - 1});
        // Loads clamp by themselves, so only a filter that looks at its position needs this.
        write_value_function(
            name + "_value", *edge.from,
            knows_position(*edge.from) ? "    p = clamp(p, ivec2(0), " + name + "_last);\n" : "");
        if (!edge.reach.is_bounded()) {
            return name + "_value(q)";
        }
        const std::string offset =
            fmt::format("clamp(q - {1}, -{0}_reach, {0}_reach)", name, position);
        if (std::ranges::find(pass_.staged, &edge) == pass_.staged.end()) {
            return fmt::format("{}_value({} + {})", name, position, offset);
        }
        return write_staging(edge, name, offset);
    }

    std::string write_staging(const Edge& edge, const std::string& name,
                              const std::string& offset) {
        const Reach halo = halo_for(edge.reach).value();
        const Size cells = with_halo(pass_.block.size, halo);
        append_line(text_, "shared vec4 {}_cells[{}];", name, cells.pixels());
        append_line(text_,
                    "void {0}_fill(ivec2 corner, uint i) {{ {0}_cells[i] = {0}_value(corner + "
                    "ivec2(i % {1}, i / {1})); }}",
                    name, cells.width);
        // Along an axis with no halo, the offset is known to be 0.
        const std::int64_t centre = halo.y * cells.width + halo.x;
        append_line(text_,
                    "vec4 {0}_cell(ivec2 offset) {{ return {0}_cells[(cell.y * {1} + cell.x + {2}) "
                    "+ (offset.y * {3} + offset.x * {4})]; }}",
                    name, cells.width, centre, halo.y == 0 ? 0 : cells.width, halo.x == 0 ? 0 : 1);
        staging_ += fmt::format(staging, name, cells.width, cells.height, halo.x, halo.y);
        return with_known_alpha(*edge.from, fmt::format("{}_cell({})", name, offset));
    }

    bool knows_position(const Node& node) {
        if (loads_.contains(&node)) {
            return false;
        }
        if (const auto known = knows_position_.find(&node); known != knows_position_.end()) {
            return known->second;
        }
        const auto* call = std::get_if<StageCall>(&node.operation);
        const auto upstream = [&](const Edge& edge) { return knows_position(*edge.from); };
        return knows_position_[&node] = (call != nullptr && call->stage->is_pixel) ||
                                        std::ranges::any_of(node.inputs, upstream);
    }

    /// Defines `vec4 NAME(ivec2 p)`, the node's value at a position.
    void write_value_function(const std::string& name, const Node& node,
                              const std::string& preamble) {
        append_line(text_, "vec4 {}(ivec2 p) {{", name);
        text_ += preamble;
        std::map<const Node*, std::string> variables;
        // Neighbourhoods come first, so that no other value takes up registers during their loops.
        for (const Node* early : pass_.computed) {
            if (&node == pass_.result && early->gathers()) {
                evaluate(*early, variables);
            }
        }
        const std::string value = evaluate(node, variables);
        append_line(text_, "    return {};\n}}", value);
    }

    /// Writes the statements for a node's value at `p`, once, and returns its variable.
    std::string evaluate(const Node& node, std::map<const Node*, std::string>& variables) {
        if (const auto known = variables.find(&node); known != variables.end()) {
            return known->second;
        }
        std::string value;
        if (const auto load = loads_.find(&node); load != loads_.end()) {
            value = "load_" + load->second + "(p)";
        } else if (const auto* conversion = std::get_if<Conversion>(&node.operation)) {
            value = conversion_expression(*conversion, evaluate(*node.inputs[0].from, variables));
        } else {
            const std::string& prefix = prefixes_.at(&node);
            for (std::size_t i = 0; i < node.inputs.size(); ++i) {
                if (node.reads_in_place(node.inputs[i])) {
                    append_line(text_, "    {}_in{} = {};", prefix, i,
                                evaluate(*node.inputs[i].from, variables));
                }
            }
            append_line(text_, "    {0}_p = p;\n    {0}_main();", prefix);
            value = prefix + "_color";
        }
        const std::string variable = fmt::format("v{}", variables.size());
        append_line(text_, "    vec4 {} = {};", variable, with_known_alpha(node, value));
        return variables[&node] = variable;
    }

    const Pass& pass_;
    const Packing& output_;
    bool draws_;
    Shell shell_;
    std::string& text_;
    std::string staging_;
    std::map<const Node*, std::string> loads_;
    std::map<const Node*, std::string> prefixes_;
    std::map<const Node*, bool> knows_position_;
};

void bind_image(const std::string& name, const Piece& piece, const Packing& packing,
                compute::ShaderArguments& arguments) {
    const auto [x, y, row_step] = anchor_of(piece, packing);
    const std::int64_t element = element_bytes(packing);
    arguments.buffers[name] = piece.buffer;
    arguments.uniforms[name + "_rect"] = words_of(piece.rect);
    arguments.uniforms[name + "_at"] = packing.storage == Storage::buffer
                                           ? words_of({x / element, row_step / element})
                                           : words_of({x, y, row_step});
}

}  // namespace

Shell write_shell(const Plan& plan, const Pass& pass) {
    return ShellWriter(plan, pass).write();
}

std::array<std::uint64_t, 3> groups_for(const Pass& pass, const Rect& area) {
    const Size& block = pass.block.size;
    return {
        static_cast<std::uint64_t>(divide_up(area.right, block.width) - area.left / block.width),
        static_cast<std::uint64_t>(divide_up(area.bottom, block.height) - area.top / block.height),
        1};
}

void bind_tile(const Plan& plan, const Pass& pass, const Rect& area, std::span<const Piece> pieces,
               std::span<const Piece> pages, compute::ShaderArguments& arguments) {
    arguments.uniforms["area"] = words_of(area);
    bind_image("result", pieces[pass.output], plan.slots[pass.output].packing, arguments);
    for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
        const auto& [node, slot, reach] = pass.inputs[i];
        const std::string name = input_name(i);
        if (plan.pages(pass.inputs[i])) {
            bind_image(name + "_frames", pages[slot], plan.slots[slot].packing, arguments);
            arguments.buffers[name + "_table"] = pages[slot].page_table;
            arguments.uniforms[name + "_size"] = words_of({node->size.width, node->size.height});
        } else {
            bind_image(name, pieces[slot], plan.slots[slot].packing, arguments);
        }
    }
}

}  // namespace polyglaze::image
