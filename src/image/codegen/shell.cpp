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
std::string with_known_alpha(const Graph::Node& node, const std::string& value) {
    return node.opaque ? "vec4(" + value + ".rgb, 1)" : value;
}

class ShellWriter {
public:
    ShellWriter(const Plan& plan, const Graph& graph, const Pass& pass)
        : plan_(plan),
          graph_(graph),
          pass_(pass),
          output_(plan.images[pass.output].packing),
          draws_(plan.draws(pass)),
          text_(shell_.shader.shell) {
        text_.append(header).append(base::embedded_text("src/image/pixels/color/operations.glsl"));
        const auto is_texture = [&](const Pass::Input& input) {
            return plan.images[input.image].packing.storage != Storage::buffer;
        };
        if (draws_ || std::ranges::any_of(pass.inputs, is_texture)) {
            text_ += texture_prelude();
        }
        if (draws_) {
            shell_.shader.stage = compiler::ShaderStage::fragment;
        } else {
            shell_.shader.is_vector = pass.block.is_vectorized();
            text_ += block_declarations(pass.block);
        }
        for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
            auto write_load = is_texture(pass.inputs[i]) ? texture_load_function : load_function;
            if (plan.pages(pass.inputs[i])) {
                write_load = paged_load_function;
            }
            text_ += write_load(input_name(i), plan.images[pass.inputs[i].image].packing);
            loads_[pass.inputs[i].node] = input_name(i);
        }
    }

    Shell write() {
        std::size_t conversions = 0;
        for (NodeId node : pass_.computed) {
            if (const auto* call = std::get_if<StageCall>(&graph_.nodes[node].operation)) {
                write_stage(node, *call);
            } else {
                declare_conversion(node, conversion_prefix(conversions++));
            }
        }
        write_value_function("compute", pass_.result, "");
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
    const EdgeRange& inputs_of(NodeId node) const { return graph_.nodes[node].inputs; }
    NodeId producer_of(EdgeId edge) const { return graph_.edges[edge].from; }

    void declare_conversion(NodeId node, const std::string& prefix) {
        prefixes_[node] = prefix;
        std::vector<std::string> tables;
        for (std::size_t i = 1; i < inputs_of(node).count; ++i) {
            tables.push_back(loads_.at(producer_of(inputs_of(node)[i])));
        }
        text_ += conversion_declarations(prefix, std::get<Conversion>(graph_.nodes[node].operation),
                                         tables);
    }

    /// Writes what a stage imports. Each stage has a position and values of its own.
    void write_stage(NodeId node, const StageCall& call) {
        const std::string prefix = prefixes_[node] = stage_prefix(shell_.shader.instances.size());
        shell_.shader.instances.push_back({prefix, {call.stage, &call.stage->part}});
        append_line(text_, "ivec2 {0}_p;\nvec4 {0}_color;\nvoid {0}_main() {{}}", prefix);
        append_line(text_, "ivec2 {0}_position() {{ return {0}_p; }}", prefix);
        append_line(text_, "void {0}_result(vec4 color) {{ {0}_color = color; }}", prefix);
        for (std::size_t i = 0; i < inputs_of(node).count; ++i) {
            const std::string name = fmt::format("{}_in{}", prefix, i);
            const std::string value = write_edge(inputs_of(node)[i], name, prefix + "_p");
            append_line(text_, "vec4 {}_read{}(ivec2 q) {{ return {}; }}", prefix, i, value);
        }
    }

    /// Returns the expression for a read at `q` by a stage that is at `position`.
    std::string write_edge(EdgeId id, const std::string& name, const std::string& position) {
        const Graph::Edge& edge = graph_.edges[id];
        if (graph_.reads_in_place(id)) {
            append_line(text_, "vec4 {};", name);
            return name;
        }
        append_line(text_, "uniform ivec2 {0}_reach;\nuniform ivec2 {0}_last;", name);
        // Loads clamp by themselves, so only a filter that looks at its position needs this.
        if (const auto input = pass_.input_loaded_by(id)) {
            loads_[edge.from] = input_name(*input);
        }
        write_value_function(
            name + "_value", edge.from,
            knows_position(edge.from) ? "    p = clamp(p, ivec2(0), " + name + "_last);\n" : "");
        if (!edge.footprint.is_bounded()) {
            return name + "_value(q)";
        }
        if (edge.footprint.is_mapped()) {
            text_ += place_function(name, edge.footprint.map);
            return fmt::format("{0}_value({0}_place({1}, q))", name, position);
        }
        const std::string offset =
            fmt::format("clamp(q - {1}, -{0}_reach, {0}_reach)", name, position);
        const auto staged = std::ranges::find(pass_.line_buffers, id, &LineBuffer::edge);
        if (staged == pass_.line_buffers.end()) {
            return fmt::format("{}_value({} + {})", name, position, offset);
        }
        const std::size_t index = staged - pass_.line_buffers.begin();
        text_ += ring_functions(pass_, index, name + "_value");
        offer_for_unrolling(name + "_reach", *staged);
        return with_known_alpha(graph_.nodes[edge.from],
                                fmt::format("{}_cell({})", ring_name(index), offset));
    }

    void offer_for_unrolling(const std::string& reach, const LineBuffer& buffer) {
        for (const std::uint32_t axis : {0, 1}) {
            const std::int64_t most = axis == 0 ? buffer.halo.x : buffer.halo.y;
            const std::int64_t least = axis == 0 ? buffer.least_reach.x : buffer.least_reach.y;
            if (most > 0 && most <= pass_.block.max_unrolled_halo) {
                shell_.shader.reaches.push_back({reach, axis, static_cast<std::uint32_t>(least),
                                                 static_cast<std::uint32_t>(most)});
            }
        }
    }

    /// A GPU has instructions for powers.
    ByteEnds byte_ends_of(NodeId conversion) const {
        const auto input = std::ranges::find(pass_.inputs, producer_of(inputs_of(conversion)[0]),
                                             &Pass::Input::node);
        if (!pass_.block.runs_as_loop) {
            return {};
        }
        return {input != pass_.inputs.end() &&
                    plan_.images[input->image].packing.format.type == SampleType::u8,
                conversion == pass_.result && output_.format.type == SampleType::u8};
    }

    bool knows_position(NodeId node) {
        if (loads_.contains(node)) {
            return false;
        }
        if (const auto known = knows_position_.find(node); known != knows_position_.end()) {
            return known->second;
        }
        const auto* call = std::get_if<StageCall>(&graph_.nodes[node].operation);
        const auto upstream = [&](EdgeId edge) { return knows_position(producer_of(edge)); };
        return knows_position_[node] = (call != nullptr && call->stage->is_pixel) ||
                                       std::ranges::any_of(inputs_of(node).ids(), upstream);
    }

    /// Defines `vec4 NAME(ivec2 p)`, the node's value at a position.
    void write_value_function(const std::string& name, NodeId node, const std::string& preamble) {
        append_line(text_, "vec4 {}(ivec2 p) {{", name);
        text_ += preamble;
        std::map<NodeId, std::string> variables;
        // Neighborhoods come first, so that no other value takes up registers during their loops.
        std::set<NodeId> seen;
        evaluate_neighborhoods(node, seen, variables);
        const std::string value = evaluate(node, variables);
        append_line(text_, "    return {};\n}}", value);
    }

    void evaluate_neighborhoods(NodeId node, std::set<NodeId>& seen,
                                std::map<NodeId, std::string>& variables) {
        if (loads_.contains(node) || !seen.insert(node).second) {
            return;
        }
        bool gathers = false;
        for (const EdgeId edge : inputs_of(node).ids()) {
            gathers |= graph_.gathers(edge);
            if (graph_.reads_in_place(edge)) {
                evaluate_neighborhoods(producer_of(edge), seen, variables);
            }
        }
        if (gathers) {
            evaluate(node, variables);
        }
    }

    /// Writes the statements for a node's value at `p`, once, and returns its variable.
    std::string evaluate(NodeId node, std::map<NodeId, std::string>& variables) {
        if (const auto known = variables.find(node); known != variables.end()) {
            return known->second;
        }
        std::string value;
        if (const auto load = loads_.find(node); load != loads_.end()) {
            value = "load_" + load->second + "(p)";
        } else if (const auto* conversion =
                       std::get_if<Conversion>(&graph_.nodes[node].operation)) {
            value = conversion_expression(prefixes_.at(node), *conversion,
                                          evaluate(producer_of(inputs_of(node)[0]), variables),
                                          byte_ends_of(node));
        } else {
            const std::string& prefix = prefixes_.at(node);
            for (std::size_t i = 0; i < inputs_of(node).count; ++i) {
                if (graph_.reads_in_place(inputs_of(node)[i])) {
                    append_line(text_, "    {}_in{} = {};", prefix, i,
                                evaluate(producer_of(inputs_of(node)[i]), variables));
                }
            }
            append_line(text_, "    {0}_p = p;\n    {0}_main();", prefix);
            value = prefix + "_color";
        }
        const std::string variable = fmt::format("v{}", variables.size());
        append_line(text_, "    vec4 {} = {};", variable,
                    with_known_alpha(graph_.nodes[node], value));
        return variables[node] = variable;
    }

    const Plan& plan_;
    const Graph& graph_;
    const Pass& pass_;
    const Packing& output_;
    bool draws_;
    Shell shell_;
    std::string& text_;
    std::map<NodeId, std::string> loads_;
    std::map<NodeId, std::string> prefixes_;
    std::map<NodeId, bool> knows_position_;
};

void bind_image(const std::string& name, const TileBuffer& piece, const Packing& packing,
                compute::ShaderArguments& arguments) {
    const auto [x, y, row_step] = addressing_of(piece, packing);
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

void bind_edge(const std::string& name, const Graph& graph, EdgeId id,
               compute::ShaderArguments& arguments) {
    if (graph.reads_in_place(id)) {
        return;
    }
    const Graph::Edge& edge = graph.edges[id];
    const Reach reach = edge.footprint.tolerated_reach();
    const Size& size = graph.nodes[edge.from].size;
    arguments.set(name + "_reach", {reach.x, reach.y});
    arguments.set(name + "_last", {size.width - 1, size.height - 1});
    if (edge.footprint.is_mapped()) {
        bind_map(name, edge.footprint.map, arguments);
    }
}

}  // namespace

Shell write_shell(const Plan& plan, const Graph& graph, const Pass& pass) {
    return ShellWriter(plan, graph, pass).write();
}

void bind_parameters(const Graph& graph, const Pass& pass, compute::ShaderArguments& arguments) {
    std::size_t stages = 0;
    std::size_t conversions = 0;
    for (NodeId node : pass.computed) {
        if (const auto* call = std::get_if<StageCall>(&graph.nodes[node].operation)) {
            const std::string prefix = stage_prefix(stages++);
            const EdgeRange& inputs = graph.nodes[node].inputs;
            for (std::size_t i = 0; i < inputs.count; ++i) {
                bind_edge(fmt::format("{}_in{}", prefix, i), graph, inputs[i], arguments);
            }
            for (const auto& [name, offset, words] : call->stage->uniforms.entries()) {
                const auto first = call->uniforms.begin() + offset;
                arguments.uniforms[compiler::linked_uniform(prefix, name)].assign(first,
                                                                                  first + words);
            }
        } else {
            bind_conversion(conversion_prefix(conversions++),
                            std::get<Conversion>(graph.nodes[node].operation), arguments);
        }
    }
}

void bind_images(const Plan& plan, const Graph& graph, const Pass& pass,
                 const ByImage<TileBuffer>& pieces, const ByImage<TileBuffer>& pages,
                 compute::ShaderArguments& arguments) {
    bind_image("result", pieces.at(pass.output), plan.images[pass.output].packing, arguments);
    for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
        const ImageId slot = pass.inputs[i].image;
        const std::string name = input_name(i);
        if (plan.pages(pass.inputs[i])) {
            bind_image(name + "_frames", pages.at(slot), plan.images[slot].packing, arguments);
            arguments.buffers[name + "_table"] = pages.at(slot).page_table;
            arguments.set(name + "_size",
                          {plan.size_of(graph, slot).width, plan.size_of(graph, slot).height});
        } else {
            bind_image(name, pieces.at(slot), plan.images[slot].packing, arguments);
        }
    }
}

}  // namespace polyglaze::image
