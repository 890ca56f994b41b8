#include "image/codegen/pixel_evaluator.hpp"

#include <algorithm>

#include "compiler/frontend/filter/stage_call.hpp"
#include "image/codegen/color/operations.hpp"
#include "image/codegen/mapped_reads.hpp"
#include "image/codegen/texture_pixels.hpp"

namespace polyglaze::image::codegen {
namespace {

bool is_in_place(const PassKernel::Edge& edge) {
    return edge.access == PassKernel::Edge::Access::in_place;
}

}  // namespace

PixelEvaluator::PixelEvaluator(PassBuilder& builder, const PassKernel& kernel)
    : builder_(builder), kernel_(kernel) {
    for (const PassKernel::Image& input : kernel.inputs) {
        const std::string name = fmt::format("input{}", loaders_.size());
        loaders_.push_back(input.storage == Storage::buffer ? buffer_loader(builder, input, name)
                                                            : texture_loader(builder, input, name));
    }
    line_buffers_ = LineBufferCells::declare_all(builder, kernel);
}

Color PixelEvaluator::evaluate(Producer producer, const Vec2& pixel,
                               const std::optional<Cell>& cell) {
    Site site{pixel, cell};
    std::set<Producer> visited;
    evaluate_stencils(producer, site, visited);
    return color_at(producer, site);
}

void PixelEvaluator::fill_line_buffer(std::size_t index, const Vec2& pixel, const Cell& cell) {
    line_buffers_[index].store(cell, evaluate_edge(kernel_.line_buffers[index].edge, pixel, cell));
}

/// Null for an input.
const PassKernel::Node* PixelEvaluator::node_of(Producer producer) const {
    return producer < loaders_.size() ? nullptr : &kernel_.nodes[producer - loaders_.size()];
}

/// An alpha that is known to be 1 becomes a constant, so that nothing computes it.
Color PixelEvaluator::with_known_alpha(Producer producer, Color color) const {
    const PassKernel::Node* node = node_of(producer);
    if (node != nullptr ? node->opaque : kernel_.inputs[producer].opaque) {
        color[alpha_channel] = builder_.real(1);
    }
    return color;
}

/// Computes the stages that read around the pixel before anything else, so that no other color
/// takes up registers during their loops.
void PixelEvaluator::evaluate_stencils(Producer producer, Site& site, std::set<Producer>& visited) {
    const PassKernel::Node* node = node_of(producer);
    if (node == nullptr || !visited.insert(producer).second) {
        return;
    }
    for (const PassKernel::Edge& edge : node->edges) {
        if (is_in_place(edge)) {
            evaluate_stencils(edge.from, site, visited);
        }
    }
    if (!std::ranges::all_of(node->edges, is_in_place)) {
        color_at(producer, site);
    }
}

/// Appends the producer's code, unless the site has its color already.
Color PixelEvaluator::color_at(Producer producer, Site& site) {
    if (const auto known = site.colors.find(producer); known != site.colors.end()) {
        return known->second;
    }
    Color color;
    if (const PassKernel::Node* node = node_of(producer)) {
        color = node->stage ? call_stage(*node, site) : convert(*node, site);
    } else {
        color = loaders_[producer](site.pixel);
    }
    return site.colors[producer] = with_known_alpha(producer, std::move(color));
}

Color PixelEvaluator::convert(const PassKernel::Node& node, Site& site) {
    Color color = color_at(node.edges[0].from, site);
    for (const PassKernel::Operation& operation : node.operations) {
        OperationArguments arguments;
        for (const UniformSlot& slot : operation.arguments) {
            arguments.push_back(builder_.floats(slot, "conversion"));
        }
        const auto load_table = [&](const Vec2& at) { return loaders_.at(operation.table)(at); };
        color = apply_color_operation(operation, color, arguments, load_table);
    }
    return color;
}

Color PixelEvaluator::call_stage(const PassKernel::Node& node, Site& site) {
    // These come before the stage's code, since it may read them in a branch or in a loop.
    for (const PassKernel::Edge& edge : node.edges) {
        if (is_in_place(edge)) {
            color_at(edge.from, site);
        }
    }
    const auto read_input = [&](std::size_t input, const Vec2& wanted) {
        return read(node.edges[input], wanted, site);
    };
    const auto load_uniform = [&](const ir::Array& uniform, Number index) {
        const UniformSlot slot{node.uniforms.offset + uniform.slot,
                               static_cast<std::uint32_t>(uniform.length)};
        return builder_.uniform(slot, uniform.type, uniform.name)[index];
    };
    return compiler::inline_stage(node.stage->code,
                                  {site.pixel, read_input, load_uniform, &stage_arrays_[&node]});
}

/// What a stage gets when it reads at `wanted`. A read beyond the reach is clamped to the reach.
Color PixelEvaluator::read(const PassKernel::Edge& edge, const Vec2& wanted, const Site& site) {
    using Access = PassKernel::Edge::Access;
    if (edge.access == Access::in_place) {
        return site.colors.at(edge.from);
    }
    if (edge.access == Access::anywhere) {
        return evaluate_edge(edge, wanted, site.cell);
    }
    if (edge.access == Access::mapped) {
        const Vec2 pixel = clamp_to_mapped_reach(builder_, edge, site.pixel, wanted);
        return evaluate_edge(edge, pixel, site.cell);
    }
    const Vec2 reach = builder_.integer_pair(edge.reach, "reach");
    const Vec2 offset = clamp(wanted - site.pixel, -reach, reach);
    if (edge.access == Access::direct) {
        return evaluate_edge(edge, site.pixel + offset, site.cell);
    }
    const Color color = line_buffers_[edge.line_buffer].load(site.cell.value(), offset);
    return with_known_alpha(edge.from, color);
}

/// The color of an edge's producer at a pixel, which may lie outside the image.
Color PixelEvaluator::evaluate_edge(const PassKernel::Edge& edge, const Vec2& pixel,
                                    const std::optional<Cell>& cell) {
    if (!edge.clamps) {
        return evaluate(edge.from, pixel, cell);
    }
    const Number zero = builder_.integer(0);
    const Vec2 last = builder_.integer_pair(edge.last_pixel, "last_pixel");
    return evaluate(edge.from, clamp(pixel, {zero, zero}, last), cell);
}

}  // namespace polyglaze::image::codegen
