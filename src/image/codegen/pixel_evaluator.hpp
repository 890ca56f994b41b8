#pragma once

#include <map>
#include <optional>
#include <set>

#include "compiler/ir/inline.hpp"
#include "image/codegen/buffer_pixels.hpp"

// Code that computes a pass's pixels: it loads the inputs, converts colors, and inlines the stages.
// A stage's read of a fused producer appends that producer's code at the read. Arithmetic fences
// keep the nodes apart, so that each rounds alike under any schedule.

namespace polyglaze::image::codegen {

/// A pixel that is being computed.
struct Position {
    Vec2 pixel;  ///< As the stages are told it.
    /// Where the inputs are loaded. It differs from `pixel` only where the result is dropped, and
    /// keeps the lanes of a vector side by side there.
    Vec2 unclamped;
};

/// What the loops around a pixel add to its code.
struct EvaluationHooks {
    /// What a stage gets when it reads a line-buffered edge at `wanted`.
    std::function<Color(const PassKernel::Edge& edge, const Vec2& wanted)> read_line_buffer;
    /// If set, it has the last word on each color that is loaded from an input or computed.
    std::function<Color(PassKernel::Producer producer, Color color)> finish;
    /// These take the place of the usual loaders of some inputs.
    std::map<PassKernel::Producer, PixelLoader> loaders;
};

class PixelEvaluator {
public:
    /// Declares the kernel's inputs.
    PixelEvaluator(PassBuilder& builder, const PassKernel& kernel);

    Color evaluate(PassKernel::Producer producer, const Position& position,
                   const EvaluationHooks& hooks);

    /// The colors of a loop's outputs, with what they have in common computed once.
    std::vector<Color> evaluate_loop(const PassKernel::RowLoop& loop, const Position& position,
                                     const EvaluationHooks& hooks);

    /// Where to compute an edge's producer for a pixel that may lie outside its image.
    Vec2 position_in(const PassKernel::Edge& edge, const Vec2& pixel) const;

private:
    using Producer = PassKernel::Producer;

    /// A position, and the producers whose colors have been computed there.
    struct Site {
        Position position;
        const EvaluationHooks& hooks;
        std::map<Producer, Color> colors;
    };

    std::vector<Color> evaluate_all(std::span<const Producer> producers, const Position& position,
                                    const EvaluationHooks& hooks);
    Color fenced(Producer producer, Color color) const;
    void evaluate_stencils(Producer producer, Site& site, std::set<Producer>& visited);
    Color color_at(Producer producer, Site& site);
    Color color_in_place(const PassKernel::Edge& edge, Site& site);
    Color convert(const PassKernel::Node& node, Site& site);
    Color call_stage(const PassKernel::Node& node, Site& site);
    Color read(const PassKernel::Edge& edge, const Vec2& wanted, const Site& site);

    PassBuilder& builder_;
    const PassKernel& kernel_;
    std::vector<PixelLoader> loaders_;  // For each input.
    // All calls of a node share its local arrays, so that recomputing it takes no more stack.
    std::map<const PassKernel::Node*, ir::InlinedArrays> stage_arrays_;
};

}  // namespace polyglaze::image::codegen
