#include "image/codegen/pixel_evaluator.hpp"

#include <algorithm>

#include "compiler/frontend/filter/stage_call.hpp"
#include "image/codegen/color/operations.hpp"
#include "image/codegen/mapped_reads.hpp"
#include "image/codegen/texture_pixels.hpp"

namespace polyglaze::image::codegen {
namespace {

/// A weighted mean of ones can miss 1 by this much, through rounding.
constexpr double alpha_rounding = 0x1p-19;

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
}

Color PixelEvaluator::evaluate(Producer producer, const Position& position,
                               const EvaluationHooks& hooks) {
    return evaluate_all({&producer, 1}, position, hooks).front();
}

std::vector<Color> PixelEvaluator::evaluate_all(std::span<const Producer> producers,
                                                const Position& position,
                                                const EvaluationHooks& hooks) {
    Site site{position, hooks};
    std::set<Producer> visited;
    for (const Producer producer : producers) {
        evaluate_stencils(producer, site, visited);
    }
    std::vector<Color> colors;
    colors.reserve(producers.size());
    for (const Producer producer : producers) {
        colors.push_back(color_at(producer, site));
    }
    return colors;
}

std::vector<Color> PixelEvaluator::evaluate_loop(const PassKernel::RowLoop& loop,
                                                 const Position& position,
                                                 const EvaluationHooks& hooks) {
    if (loop.only_copies()) {
        return {fenced(loop.outputs[0], hooks.read_line_buffer(loop.reads[0], position.pixel))};
    }
    return evaluate_all(loop.outputs, position, hooks);
}

/// A color as its consumers get it, behind fences. An alpha that is known to be 1 becomes a
/// constant, so that nothing computes it.
Color PixelEvaluator::fenced(Producer producer, Color color) const {
    std::ranges::transform(color, color.begin(), ir::arithmetic_fence);
    if (kernel_.is_opaque(producer)) {
        color[alpha_channel] = builder_.real(1);
    }
    return color;
}

/// Computes the stages that read around the pixel before anything else, so that no other color
/// takes up registers during their loops.
void PixelEvaluator::evaluate_stencils(Producer producer, Site& site, std::set<Producer>& visited) {
    const PassKernel::Node* node = kernel_.node_of(producer);
    if (node == nullptr || !visited.insert(producer).second) {
        return;
    }
    for (const PassKernel::Edge& edge : node->edges) {
        if (is_in_place(edge) && !edge.line_buffer) {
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
    if (const PassKernel::Node* node = kernel_.node_of(producer)) {
        color = node->stage ? call_stage(*node, site) : convert(*node, site);
        if (node->averages_alpha) {
            Number& alpha = color[alpha_channel];
            alpha = select(abs(ir::arithmetic_fence(alpha) - 1) <= alpha_rounding, 1, alpha);
        }
    } else {
        const auto own = site.hooks.loaders.find(producer);
        const PixelLoader& load =
            own != site.hooks.loaders.end() ? own->second : loaders_[producer];
        color = load(site.position.unclamped);
    }
    if (site.hooks.finish) {
        color = site.hooks.finish(producer, std::move(color));
    }
    return site.colors[producer] = fenced(producer, std::move(color));
}

Color PixelEvaluator::color_in_place(const PassKernel::Edge& edge, Site& site) {
    if (edge.line_buffer && !site.colors.contains(edge.from)) {
        site.colors[edge.from] =
            fenced(edge.from, site.hooks.read_line_buffer(edge, site.position.pixel));
    }
    return color_at(edge.from, site);
}

Color PixelEvaluator::convert(const PassKernel::Node& node, Site& site) {
    Color color = color_in_place(node.edges[0], site);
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
            color_in_place(edge, site);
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
    return compiler::inline_stage(
        node.stage->code, {site.position.pixel, read_input, load_uniform, &stage_arrays_[&node]});
}

/// What a stage gets when it reads at `wanted`. A read beyond the reach is clamped to the reach.
Color PixelEvaluator::read(const PassKernel::Edge& edge, const Vec2& wanted, const Site& site) {
    using Access = PassKernel::Edge::Access;
    if (edge.access == Access::in_place) {
        return site.colors.at(edge.from);
    }
    if (edge.line_buffer) {
        return fenced(edge.from, site.hooks.read_line_buffer(edge, wanted));
    }
    const auto& [own, unclamped] = site.position;
    Vec2 pixel = wanted;
    if (edge.access == Access::mapped) {
        pixel = clamp_to_mapped_reach(builder_, edge, own, wanted);
    } else if (edge.access == Access::nearby) {
        const auto [across, down] = edge.least_reach;
        const Vec2 reach = edge.has_constant_reach
                               ? Vec2{builder_.integer(across), builder_.integer(down)}
                               : builder_.integer_pair(edge.reach, "reach");
        pixel = unclamped + clamp(wanted - own, -reach, reach);
    }
    pixel = position_in(edge, pixel);
    return evaluate(edge.from, {pixel, pixel}, site.hooks);
}

Vec2 PixelEvaluator::position_in(const PassKernel::Edge& edge, const Vec2& pixel) const {
    if (!edge.clamps) {
        return pixel;
    }
    const Number zero = builder_.integer(0);
    return clamp(pixel, {zero, zero}, builder_.integer_pair(edge.last_pixel, "last_pixel"));
}

}  // namespace polyglaze::image::codegen
