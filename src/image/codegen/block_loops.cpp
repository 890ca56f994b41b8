#include "image/codegen/block_loops.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "image/codegen/line_buffer_cells.hpp"
#include "image/plan/heuristics.hpp"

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

/// A visit to every cell of one block.
struct Sweep {
    Number top;

    /// If set, the sweep also visits the columns of this line buffer on either side of the block.
    const PassKernel::LineBuffer* margin_of = nullptr;

    /// Whether the pixels of one invocation lie side by side, rather than above each other. Pixels
    /// that lie along the taps share the cells that they read.
    bool coarsens_across = false;
};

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
                                                        : builder.invocation_id(1)) {
        for (const PassKernel::LineBuffer& buffer : kernel.line_buffers) {
            cells_.emplace_back(builder, buffer, fmt::format("line_buffer{}", cells_.size()));
        }
    }

    void emit() const {
        const Number warmup_rows = builder_.integers(blocks_.warmup_rows, "warmup_rows")[0];
        for_range(column_.top - warmup_rows, column_.bottom, blocks_.height,
                  [this](Number top) { emit_block(top); });
    }

private:
    using CellVisitor = std::function<void(const Cell&)>;

    void emit_block(Number top) const {
        const bool has_inner_buffers = fill_line_buffers(top, true);
        const bool has_buffers = fill_line_buffers(top, false);
        only_if(top >= column_.top,
                [&] { sweep({top}, [this](const Cell& cell) { finish_pixel(cell); }); });
        // The next block must not overwrite cells that are still being read. If there are inner
        // buffers, the barrier after their next fill already prevents that.
        if (has_buffers && !has_inner_buffers) {
            builder_.ir_builder().barrier();
        }
    }

    /// Fills the inner line buffers, which fill others, or else the rest. Returns whether there
    /// were any, in which case a barrier follows them.
    bool fill_line_buffers(Number top, bool inner) const {
        bool has_any = false;
        for (std::size_t index = 0; index < kernel_.line_buffers.size(); ++index) {
            if (kernel_.line_buffers[index].fills_another == inner) {
                fill_line_buffer(index, top);
                has_any = true;
            }
        }
        if (has_any) {
            builder_.ir_builder().barrier();
        }
        return has_any;
    }

    void fill_line_buffer(std::size_t index, Number top) const {
        const PassKernel::LineBuffer& buffer = kernel_.line_buffers[index];
        const Number ahead = builder_.integers(buffer.rows_ahead, "rows_ahead")[0];
        const auto fill_cell = [&](const Cell& cell) {
            const Vec2 pixel = pixels_.position_in(buffer.edge, pixel_at(cell));
            cells_[index].store(cell, evaluate(buffer.edge.from, pixel, cell));
        };
        const Number is_needed = top + blocks_.height + 2 * ahead > column_.top;
        only_if(is_needed, [&] {
            sweep({top + ahead, &buffer, buffer.is_filled_across}, fill_cell);
        });
    }

    /// A pixel outside the area is computed as if it were the nearest one inside, and is dropped.
    void finish_pixel(const Cell& cell) const {
        const Vec2 wanted = pixel_at(cell);
        const Vec2 pixel = column_.area.clamped(wanted);
        const Color color = evaluate(kernel_.result, pixel, cell);
        only_if(pixel.x.equals(wanted.x) & pixel.y.equals(wanted.y), [&] { write_(pixel, color); });
    }

    Vec2 pixel_at(const Cell& cell) const { return {column_.left + cell.x, cell.y}; }

    /// Line buffers are read around `cell`. A read beyond the reach is clamped to the reach.
    Color evaluate(PassKernel::Producer producer, const Vec2& pixel, const Cell& cell) const {
        const auto read = [&](const PassKernel::Edge& edge, const Vec2& wanted) {
            const Vec2 reach = builder_.integer_pair(edge.reach, "reach");
            return cells_[edge.line_buffer.value()].load(cell,
                                                         clamp(wanted - pixel, -reach, reach));
        };
        return pixels_.evaluate(producer, {pixel, pixel}, {read});
    }

    /// In each round, every invocation takes its next few pixels.
    void sweep(const Sweep& shape, const CellVisitor& visit) const {
        const std::int64_t margin = shape.margin_of != nullptr ? shape.margin_of->margin : 0;
        const std::int64_t width = blocks_.width + 2 * margin;
        const std::int64_t items = width * blocks_.height / blocks_.pixels_per_invocation;
        const Number first = builder_.integer(0);
        for_range(first, builder_.integer(items), blocks_.invocations, [&](Number round_start) {
            const Number item = round_start + invocation_;
            const auto visit_item = [&] {
                const Vec2 offset = offset_of_item(round_start, width, shape.coarsens_across);
                visit(Cell{builder_.integer(-margin), shape.top} + offset);
            };
            if (items % blocks_.invocations == 0) {
                visit_item();
            } else {
                only_if(item.is_below_unsigned(items), visit_item);
            }
        });
    }

    /// Invocations lie side by side and each one's pixels above each other, or else the reverse.
    Vec2 offset_of_item(Number round_start, std::int64_t width, bool coarsens_across) const {
        const std::int64_t period = coarsens_across ? blocks_.height : width;
        const auto quotient = [&](Number item) { return item.apply(ir::Op::udiv, period); };

        // If each round starts a new period, `fast` is the same in all rounds and leaves the loop.
        // A kernel with line buffers has no registers to spare for that.
        const bool is_aligned = blocks_.invocations % period == 0 && kernel_.line_buffers.empty();
        const Number item = is_aligned ? invocation_ : round_start + invocation_;
        const Number periods = is_aligned ? quotient(round_start) + quotient(item) : quotient(item);
        const Number fast = item.apply(ir::Op::urem, period);
        const Number slow = periods * blocks_.pixels_per_invocation + own_pixel_;
        return coarsens_across ? Vec2{slow, fast} : Vec2{fast, slow};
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
    std::vector<LineBufferCells> cells_;
};

}  // namespace

void emit_block_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write) {
    builder.ir_builder().program().group_size = {
        static_cast<std::uint32_t>(kernel.blocks.invocations),
        static_cast<std::uint32_t>(kernel.blocks.pixels_per_invocation), 1};
    if (std::ranges::any_of(kernel.line_buffers, &PassKernel::LineBuffer::fills_another)) {
        builder.ir_builder().program().min_resident_groups = heuristics::gpu_groups_if_nested;
    }
    BlockLoops(builder, kernel, pixels, write).emit();
}

}  // namespace polyglaze::image::codegen
