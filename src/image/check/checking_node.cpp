#include "image/check/checking_node.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/frontend/filter/analysis.hpp"
#include "compiler/frontend/filter/stage_call.hpp"
#include "compiler/passes/dead_code.hpp"
#include "image/codegen/bind_pass.hpp"
#include "image/codegen/mapped_reads.hpp"
#include "os/large_stack.hpp"

// A pixel holds 1 more than the input's index, or else 0, and then the x and y of the offset.

namespace polyglaze::image {
namespace {

/// Builds the code and the uniforms of a checking node. The footprints become further uniforms,
/// after the stage's own, so the code is the same for all reaches and sizes.
class CheckingStageBuilder {
public:
    explicit CheckingStageBuilder(const Node& node)
        : node_(node), call_(std::get<StageCall>(node.operation)) {
        arguments_.words = call_.uniforms;
        for (const Edge& input : node.inputs) {
            textures_.push_back(builder_.bound_array(ir::Space::texture,
                                                     static_cast<std::uint32_t>(edges_.size()),
                                                     ir::Scalar::f32, ""));
            edges_.push_back(describe(input));
        }
    }

    NodePtr build() {
        emit_stage();
        ir::Program program = std::move(builder_.ir_builder().program());
        ir::remove_dead_code(program);

        const auto stage = std::make_shared<compiler::Stage>(compiler::Stage{.is_pixel = true});
        std::vector<Edge> inputs;
        for (const std::size_t input : renumber_inputs(program)) {
            stage->inputs.push_back(call_.stage->inputs[input]);
            inputs.push_back(node_.inputs[input]);
        }
        stage->code = compiler::StageCode::of(std::move(program));
        compiler::analyze_stage(*stage);
        return std::make_shared<Node>(
            StageCall{"check of " + call_.name, stage, std::move(arguments_.words)}, node_.size,
            false, std::move(inputs));
    }

private:
    using Number = ir::Number;
    using Vec2 = ir::Vec2;

    UniformSlot add_uniform(std::uint32_t words) {
        const UniformSlot slot{static_cast<std::uint32_t>(arguments_.words.size()), words};
        arguments_.words.resize(slot.offset + slot.words);
        return slot;
    }

    PassKernel::Edge describe(const Edge& input) {
        PassKernel::Edge edge{.access = PassKernel::Edge::Access::nearby,
                              .reach = add_uniform(2),
                              .last_pixel = add_uniform(2)};
        if (input.footprint.is_mapped()) {
            edge.follow_map(input.footprint);
            edge.matrix = add_uniform(9);
            edge.shift = add_uniform(2);
        }
        bind_footprint(edge, input.footprint, input.from->size, arguments_);
        return edge;
    }

    void emit_stage() {
        const ir::ArrayRef result = builder_.bound_array(ir::Space::buffer, 0, ir::Scalar::f32, "");
        const auto read = [&](std::size_t input, const Vec2& wanted) {
            return textures_[input].fetch(wanted);
        };
        const auto uniform = [&](const ir::Array& array, Number index) {
            const UniformSlot slot{array.slot, static_cast<std::uint32_t>(array.length)};
            return builder_.uniform(slot, array.type, array.name)[index];
        };
        const auto on_read = [&](std::size_t input, const Vec2& wanted, Number has_weight) {
            if (node_.inputs[input].footprint.is_bounded()) {
                note_if_far(input, wanted, has_weight);
            }
        };
        compiler::inline_stage(call_.stage->code, {pixel_, read, uniform, nullptr, on_read});
        result.store(builder_.integer(0), {to_float(found_.get()), to_float(offset_x_.get()),
                                           to_float(offset_y_.get()), builder_.real(0)});
    }

    /// A read is far if clamping it to the reach changes which pixel it gets.
    void note_if_far(std::size_t input, const Vec2& wanted, Number has_weight) {
        const PassKernel::Edge& edge = edges_[input];
        const Vec2 anchor = codegen::anchor_of(builder_, edge, pixel_);
        const Vec2 reach = builder_.integer_pair(edge.reach, "reach");
        const Vec2 first{builder_.integer(0), builder_.integer(0)};
        const Vec2 last = builder_.integer_pair(edge.last_pixel, "last_pixel");
        const Vec2 meant = clamp(wanted, first, last);
        const Vec2 given = clamp(clamp(wanted, anchor - reach, anchor + reach), first, last);
        const Number is_far = !(meant.x.equals(given.x) & meant.y.equals(given.y));
        const Number is_first = is_far & has_weight & found_.get().equals(0);
        found_.set(select(is_first, input + 1, found_.get()));
        offset_x_.set(select(is_first, wanted.x - anchor.x, offset_x_.get()));
        offset_y_.set(select(is_first, wanted.y - anchor.y, offset_y_.get()));
    }

    /// Numbers the inputs that the program still reads from 0, and returns their old numbers.
    static std::vector<std::size_t> renumber_inputs(ir::Program& program) {
        std::set<std::uint32_t> textures;
        ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
            if (is_load(statement) &&
                program.arrays[statement.target].space == ir::Space::texture) {
                textures.insert(statement.target);
            }
        });
        std::vector<std::size_t> inputs;
        inputs.reserve(textures.size());
        for (const std::uint32_t texture : textures) {
            const auto slot = static_cast<std::uint32_t>(inputs.size());
            inputs.push_back(std::exchange(program.arrays[texture].slot, slot));
        }
        return inputs;
    }

    const Node& node_;
    const StageCall& call_;
    codegen::PassBuilder builder_;
    compute::KernelArguments arguments_;
    std::vector<ir::ArrayRef> textures_;   // For each input.
    std::vector<PassKernel::Edge> edges_;  // Likewise.
    Vec2 pixel_{builder_.invocation_id(0), builder_.invocation_id(1)};
    ir::Variable found_{builder_.integer(0)};
    ir::Variable offset_x_{builder_.integer(0)};
    ir::Variable offset_y_{builder_.integer(0)};
};

}  // namespace

NodePtr checking_node_of(const Node& node) {
    const auto is_bounded = [](const Edge& edge) { return edge.footprint.is_bounded(); };
    if (!std::get<StageCall>(node.operation).stage->is_pixel ||
        std::ranges::none_of(node.inputs, is_bounded)) {
        return nullptr;
    }
    // Inlining recurses as deeply as a stage's statements are nested.
    return os::with_large_stack([&] { return CheckingStageBuilder(node).build(); });
}

std::optional<FarRead> far_read_in(std::span<const float, 4> color, const Node& node,
                                   const Coordinates& pixel) {
    if (color[0] == 0) {
        return std::nullopt;
    }
    const std::size_t input = static_cast<std::size_t>(color[0]) - 1;
    const Coordinates offset{static_cast<std::int64_t>(color[1]),
                             static_cast<std::int64_t>(color[2])};
    return FarRead{input, offset, node.inputs.at(input).footprint.reach, pixel};
}

}  // namespace polyglaze::image
