#pragma once

#include <map>
#include <optional>
#include <set>

#include "compiler/ir/inline.hpp"
#include "image/codegen/buffer_pixels.hpp"
#include "image/codegen/line_buffer_cells.hpp"

// Code that computes a pass's pixels: it loads the inputs, converts colors, and inlines the stages.
// A stage's read of a fused producer appends that producer's code at the read.

namespace polyglaze::image::codegen {

class PixelEvaluator {
public:
    /// Declares the kernel's inputs and line buffers.
    PixelEvaluator(PassBuilder& builder, const PassKernel& kernel);

    /// A producer's color at a pixel. Line buffers are read around `cell`, which a kernel that
    /// draws does not have.
    Color evaluate(PassKernel::Producer producer, const Vec2& pixel,
                   const std::optional<Cell>& cell);

    void fill_line_buffer(std::size_t index, const Vec2& pixel, const Cell& cell);

private:
    using Producer = PassKernel::Producer;

    /// A pixel, and the producers whose colors have been computed there.
    struct Site {
        Vec2 pixel;
        std::optional<Cell> cell;
        std::map<Producer, Color> colors;
    };

    const PassKernel::Node* node_of(Producer producer) const;
    Color with_known_alpha(Producer producer, Color color) const;
    void evaluate_stencils(Producer producer, Site& site, std::set<Producer>& visited);
    Color color_at(Producer producer, Site& site);
    Color convert(const PassKernel::Node& node, Site& site);
    Color call_stage(const PassKernel::Node& node, Site& site);
    Color read(const PassKernel::Edge& edge, const Vec2& wanted, const Site& site);
    Color evaluate_edge(const PassKernel::Edge& edge, const Vec2& pixel,
                        const std::optional<Cell>& cell);

    PassBuilder& builder_;
    const PassKernel& kernel_;
    std::vector<PixelLoader> loaders_;  // For each input.
    std::vector<LineBufferCells> line_buffers_;
    // All calls of a node share its local arrays, so that recomputing it takes no more stack.
    std::map<const PassKernel::Node*, ir::InlinedArrays> stage_arrays_;
};

}  // namespace polyglaze::image::codegen
