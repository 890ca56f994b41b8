#include "image/codegen/block_loops.hpp"

// Blocks are aligned to the image, not to the tile, so a pixel meets the same instructions under
// any tiling.

namespace polyglaze::image::codegen {
namespace {

/// The pixels of one work group.
struct GroupColumn {
    KernelRect area;  ///< Of the whole launch.
    Number left;
    Number top;
    Number bottom;
};

GroupColumn locate_column(PassBuilder& builder, const PassKernel::Blocks& blocks) {
    const KernelRect area = builder.rect(blocks.area, "area");
    const Number rows = builder.integers(blocks.column_rows, "column_rows")[0];
    const Number width = builder.integer(blocks.width);
    const Number first_column = area.first.x.apply(ir::Op::udiv, width);
    const Number left = (first_column + builder.group_id(0)) * width;
    const Number top = (area.first.y & -blocks.height) + builder.group_id(1) * rows;
    return {area, left, top, min(top + rows, area.end.y)};
}

class BlockLoops {
public:
    BlockLoops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
               const PixelWriter& write)
        : builder_(builder),
          kernel_(kernel),
          blocks_(kernel.blocks),
          pixels_(pixels),
          write_(write),
          column_(locate_column(builder, kernel.blocks)),
          invocation_(builder.invocation_id(0)),
          own_pixel_(blocks_.pixels_per_invocation == 1 ? builder.integer(0)
                                                        : builder.invocation_id(1)) {}

    void emit() const {
        for_range(column_.top, column_.bottom, blocks_.height,
                  [this](Number top) { emit_block(top); });
    }

private:
    /// In each round, every invocation takes its next few pixels.
    void emit_block(Number top) const {
        const std::int64_t items = blocks_.width * blocks_.height / blocks_.pixels_per_invocation;
        const Number first = builder_.integer(0);
        for_range(first, builder_.integer(items), blocks_.invocations, [&](Number round_start) {
            const auto visit_item = [&] {
                finish_pixel(Vec2{column_.left, top} + offset_of_item(round_start));
            };
            if (items % blocks_.invocations == 0) {
                visit_item();
            } else {
                only_if((round_start + invocation_).is_below_unsigned(items), visit_item);
            }
        });
    }

    /// Invocations lie side by side, and each one's pixels above each other.
    Vec2 offset_of_item(Number round_start) const {
        const auto quotient = [&](Number item) { return item.apply(ir::Op::udiv, blocks_.width); };

        // If each round starts a new row, the column is the same in all rounds and leaves the loop.
        const bool is_aligned = blocks_.invocations % blocks_.width == 0;
        const Number item = is_aligned ? invocation_ : round_start + invocation_;
        const Number rows = is_aligned ? quotient(round_start) + quotient(item) : quotient(item);
        return {item.apply(ir::Op::urem, blocks_.width),
                rows * blocks_.pixels_per_invocation + own_pixel_};
    }

    /// A pixel outside the area is computed as if it were the nearest one inside, and is dropped.
    void finish_pixel(const Vec2& wanted) const {
        const Vec2 pixel = column_.area.clamped(wanted);
        const Color color = pixels_.evaluate(kernel_.result, {pixel, pixel}, {});
        only_if(pixel.x.equals(wanted.x) & pixel.y.equals(wanted.y), [&] { write_(pixel, color); });
    }

    PassBuilder& builder_;
    const PassKernel& kernel_;
    const PassKernel::Blocks& blocks_;
    PixelEvaluator& pixels_;
    const PixelWriter& write_;
    GroupColumn column_;
    Number invocation_;

    // Which of an invocation's pixels this is. The pixels are invocations along the work group's
    // second axis, until coarsening merges them.
    Number own_pixel_;
};

}  // namespace

void emit_block_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write) {
    builder.ir_builder().program().group_size = {
        static_cast<std::uint32_t>(kernel.blocks.invocations),
        static_cast<std::uint32_t>(kernel.blocks.pixels_per_invocation), 1};
    BlockLoops(builder, kernel, pixels, write).emit();
}

}  // namespace polyglaze::image::codegen
