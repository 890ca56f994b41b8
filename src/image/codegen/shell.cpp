#include "image/codegen/shell.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "image/codegen/block_code.hpp"
#include "image/codegen/conversion_code.hpp"
#include "image/codegen/histogram_code.hpp"
#include "image/codegen/map_code.hpp"
#include "image/codegen/pixel_code.hpp"
#include "image/codegen/texture_code.hpp"

namespace polyglaze::image {
namespace {

using base::append_line;

constexpr std::string_view header = R"(#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
)";

/// Longer loops gain little from unrolling, and have too many lengths.
constexpr std::int64_t longest_unrolled_halo = 8;

std::string stage_prefix(std::size_t index) {
    return fmt::format("s{}", index);
}

std::string conversion_prefix(std::size_t index) {
    return fmt::format("c{}", index);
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
        : plan_(plan),
          pass_(pass),
          output_(plan.slots[pass.output].packing),
          draws_(plan.draws(pass)),
          text_(shell_.shader.shell) {
        text_.append(header).append(base::embedded_text("src/image/pixels/color/operations.glsl"));
        const auto is_texture = [&](const Pass::Input& input) {
            return plan.slots[input.slot].packing.storage != Storage::buffer;
        };
        if (draws_ || std::ranges::any_of(pass.inputs, is_texture)) {
            text_ += texture_prelude();
        }
        if (draws_) {
            shell_.shader.stage = compiler::ShaderStage::fragment;
        } else {
            shell_.shader.is_vector = pass.block.is_loop && pass.block.invocations > 1;
            text_ += block_declarations(pass.block);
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
        std::size_t conversions = 0;
        for (const Node* node : pass_.computed) {
            if (const auto* call = std::get_if<StageCall>(&node->operation)) {
                write_stage(*node, *call);
            } else {
                declare_conversion(*node, conversion_prefix(conversions++));
            }
        }
        write_value_function("compute", *pass_.result, "");
        if (draws_) {
            text_ += drawing_main("result", output_);
        } else if (output_.is_histogram()) {
            text_ += tally_functions(output_) + block_main(pass_, "begin_tally();", "end_tally();");
            shell_.arguments.set("bins", {output_.bins});
        } else {
            text_.append(store_function("result", output_)).append(block_main(pass_));
        }
        return std::move(shell_);
    }

private:
    void declare_conversion(const Node& node, const std::string& prefix) {
        prefixes_[&node] = prefix;
        std::vector<std::string> tables;
        for (const Edge& edge : std::span(node.inputs).subspan(1)) {
            tables.push_back(loads_.at(edge.from.get()));
        }
        text_ += conversion_declarations(prefix, std::get<Conversion>(node.operation), tables);
    }

    /// Writes what a stage imports. Each stage has a position and values of its own.
    void write_stage(const Node& node, const StageCall& call) {
        const std::string prefix = prefixes_[&node] = stage_prefix(shell_.shader.instances.size());
        shell_.shader.instances.push_back({prefix, {call.stage, &call.stage->part}});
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
        const Reach reach = edge.footprint.tolerated_reach();
        shell_.arguments.set(name + "_reach", {reach.x, reach.y});
        shell_.arguments.set(name + "_last", {size.width - 1, size.height - 1});
        // Loads clamp by themselves, so only a filter that looks at its position needs this.
        write_value_function(
            name + "_value", *edge.from,
            knows_position(*edge.from) ? "    p = clamp(p, ivec2(0), " + name + "_last);\n" : "");
        if (!edge.footprint.is_bounded()) {
            return name + "_value(q)";
        }
        if (edge.footprint.is_mapped()) {
            text_ += place_function(name, edge.footprint.map);
            bind_map(name, edge.footprint.map, shell_.arguments);
            return fmt::format("{0}_value({0}_place({1}, q))", name, position);
        }
        const std::string offset =
            fmt::format("clamp(q - {1}, -{0}_reach, {0}_reach)", name, position);
        const auto staged = std::ranges::find(pass_.staged, &edge, &Pass::Staged::edge);
        if (staged == pass_.staged.end()) {
            return fmt::format("{}_value({} + {})", name, position, offset);
        }
        const std::size_t index = staged - pass_.staged.begin();
        text_ += ring_functions(pass_, index, name + "_value");
        offer_for_unrolling(name + "_reach", staged->ring.halo);
        return with_known_alpha(*edge.from, fmt::format("{}_cell({})", ring_name(index), offset));
    }

    void offer_for_unrolling(const std::string& reach, const Reach& halo) {
        for (const std::uint32_t axis : {0, 1}) {
            const std::int64_t most = axis == 0 ? halo.x : halo.y;
            if (pass_.block.unrolls && most > 0 && most <= longest_unrolled_halo) {
                shell_.shader.reaches.push_back({reach, axis,
                                                 static_cast<std::uint32_t>(least_reach_in(most)),
                                                 static_cast<std::uint32_t>(most)});
            }
        }
    }

    /// A GPU has instructions for powers.
    ByteEnds byte_ends_of(const Node& conversion) const {
        const auto input =
            std::ranges::find(pass_.inputs, conversion.inputs[0].from.get(), &Pass::Input::node);
        if (!pass_.block.is_loop) {
            return {};
        }
        return {input != pass_.inputs.end() &&
                    plan_.slots[input->slot].packing.format.type == SampleType::u8,
                &conversion == pass_.result && output_.format.type == SampleType::u8};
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
        // Neighborhoods come first, so that no other value takes up registers during their loops.
        std::set<const Node*> seen;
        evaluate_neighborhoods(node, seen, variables);
        const std::string value = evaluate(node, variables);
        append_line(text_, "    return {};\n}}", value);
    }

    void evaluate_neighborhoods(const Node& node, std::set<const Node*>& seen,
                                std::map<const Node*, std::string>& variables) {
        if (loads_.contains(&node) || !seen.insert(&node).second) {
            return;
        }
        for (const Edge& edge : node.inputs) {
            if (node.reads_in_place(edge)) {
                evaluate_neighborhoods(*edge.from, seen, variables);
            }
        }
        if (node.gathers()) {
            evaluate(node, variables);
        }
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
            value = conversion_expression(prefixes_.at(&node), *conversion,
                                          evaluate(*node.inputs[0].from, variables),
                                          byte_ends_of(node));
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

    const Plan& plan_;
    const Pass& pass_;
    const Packing& output_;
    bool draws_;
    Shell shell_;
    std::string& text_;
    std::map<const Node*, std::string> loads_;
    std::map<const Node*, std::string> prefixes_;
    std::map<const Node*, bool> knows_position_;
};

void bind_image(const std::string& name, const TileBuffer& piece, const Packing& packing,
                compute::ShaderArguments& arguments) {
    const auto [x, y, row_step] = anchor_of(piece, packing);
    const std::int64_t element = element_bytes(packing);
    arguments.buffers[name] = piece.buffer;
    const Rect& rect = piece.rect;
    arguments.set(name + "_rect", {rect.left, rect.top, rect.right, rect.bottom});
    if (packing.storage == Storage::buffer) {
        arguments.set(name + "_at", {x / element, row_step / element});
    } else {
        arguments.set(name + "_at", {x, y, row_step});
    }
}

}  // namespace

Shell write_shell(const Plan& plan, const Pass& pass) {
    return ShellWriter(plan, pass).write();
}

void bind_parameters(const Pass& pass, compute::ShaderArguments& arguments) {
    std::size_t stages = 0;
    std::size_t conversions = 0;
    for (const Node* node : pass.computed) {
        if (const auto* call = std::get_if<StageCall>(&node->operation)) {
            const std::string prefix = stage_prefix(stages++);
            for (const auto& [name, offset, words] : call->stage->uniforms.entries()) {
                const auto first = call->uniforms.begin() + offset;
                arguments.uniforms[compiler::linked_uniform(prefix, name)].assign(first,
                                                                                  first + words);
            }
        } else {
            bind_conversion(conversion_prefix(conversions++), std::get<Conversion>(node->operation),
                            arguments);
        }
    }
}

void bind_images(const Plan& plan, const Pass& pass, const BySlot<TileBuffer>& pieces,
                 const BySlot<TileBuffer>& pages, compute::ShaderArguments& arguments) {
    bind_image("result", pieces.at(pass.output), plan.slots[pass.output].packing, arguments);
    for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
        const auto& [node, slot, reach, maps] = pass.inputs[i];
        const std::string name = input_name(i);
        if (plan.pages(pass.inputs[i])) {
            bind_image(name + "_frames", pages.at(slot), plan.slots[slot].packing, arguments);
            arguments.buffers[name + "_table"] = pages.at(slot).page_table;
            arguments.set(name + "_size", {node->size.width, node->size.height});
        } else {
            bind_image(name, pieces.at(slot), plan.slots[slot].packing, arguments);
        }
    }
}

}  // namespace polyglaze::image
