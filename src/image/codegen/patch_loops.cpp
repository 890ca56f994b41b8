#include "image/codegen/patch_loops.hpp"

#include <algorithm>
#include <numeric>

#include "image/codegen/mapped_reads.hpp"

namespace polyglaze::image::codegen {
namespace {

using Producer = PassKernel::Producer;

/// The columns that a work group reads through an edge, given the pixels that it computes, and the
/// size of their runs. Gives nothing unless the edge is a stencil, or each pixel reads just one
/// column, which follows from its position in integers.
std::optional<ColumnRuns> columns_read(PassBuilder& builder, const PassKernel::Edge& edge,
                                       const KernelRect& pixels, const Size& run) {
    if (edge.has_constant_reach) {
        const std::int64_t margin = divide_up(edge.least_reach[0], run.width) * run.width;
        return ColumnRuns{pixels.first.x - margin, pixels.end.x + margin, run.width};
    }
    if (edge.access != PassKernel::Edge::Access::mapped || !edge.is_exact(0) || edge.has_reach[0]) {
        return std::nullopt;
    }
    const auto [across, down] = edge.steps[0];
    Number first = anchor_of(builder, edge, pixels.first).x;
    Number last = anchor_of(builder, edge, {pixels.end.x - 1, pixels.end.y - 1}).x;
    if (across + down < 0) {
        std::swap(first, last);
    }
    return ColumnRuns{first, last + 1, across != 0 ? run.width : run.height};
}

/// The columns that a work group reads of each input that it reads only in runs.
std::map<Producer, ColumnRuns> find_input_columns(PassBuilder& builder, const PassKernel& kernel,
                                                  const KernelRect& pixels, const Size& run) {
    // A producer's *route* is the one edge on the way from the result that is not in place, or null
    // if there is none. It has no route if there are several such edges, or if the ways differ.
    using Route = std::optional<const PassKernel::Edge*>;
    std::map<Producer, Route> routes{{kernel.result, Route(nullptr)}};
    for (std::size_t index = kernel.nodes.size(); index-- > 0;) {
        const auto own = routes.find(static_cast<Producer>(kernel.inputs.size() + index));
        if (own == routes.end()) {
            continue;
        }
        for (const PassKernel::Edge& edge : kernel.nodes[index].edges) {
            Route route = own->second;
            if (edge.access != PassKernel::Edge::Access::in_place) {
                route = route == Route(nullptr) ? Route(&edge) : std::nullopt;
            }
            Route& known = routes.try_emplace(edge.from, route).first->second;
            known = known == route ? route : std::nullopt;
        }
    }
    std::map<Producer, ColumnRuns> found;
    for (const auto& [producer, route] : routes) {
        if (producer >= kernel.inputs.size() || !route || !can_move_runs(kernel.inputs[producer])) {
            continue;
        }
        if (*route == nullptr) {
            found.emplace(producer, ColumnRuns{pixels.first.x, pixels.end.x, run.width});
        } else if (const auto columns = columns_read(builder, **route, pixels, run)) {
            found.emplace(producer, *columns);
        }
    }
    return found;
}

std::int64_t pixel_bytes(const PassKernel::Image& image) {
    return static_cast<std::int64_t>(sample_size(image.type) * image.components.size());
}

class PatchLoops {
public:
    PatchLoops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels)
        : builder_(builder),
          kernel_(kernel),
          blocks_(kernel.blocks),
          pixels_(pixels),
          area_(builder.rect(blocks_.area, "area")),
          corner_(locate_corner()),
          block_count_(count_blocks()) {}

    void emit(const PixelWriter& write) const {
        if (blocks_.access_bytes == 0) {
            emit_with_edge_tests(write);
            return;
        }
        const Vec2 size{builder_.integer(blocks_.width), block_count_ * blocks_.height};
        const KernelRect column{corner_, corner_ + size};
        Number is_interior = (column.first.x >= area_.first.x) & (column.first.y >= area_.first.y) &
                             (column.end.x <= area_.end.x) & (column.end.y <= area_.end.y);

        const std::int64_t run = run_length();
        EvaluationHooks hooks;
        for (const auto& [input, columns] :
             find_input_columns(builder_, kernel_, column, {run, blocks_.patch_height})) {
            is_interior = is_interior & holds_runs(builder_, kernel_.inputs[input], columns);
            hooks.loaders[input] = run_loader(builder_, kernel_.inputs[input], columns);
        }
        PixelWriter write_inside = write;
        if (!kernel_.counts_histogram()) {
            const ColumnRuns columns{column.first.x, column.end.x, run};
            is_interior = is_interior & holds_runs(builder_, kernel_.output, columns);
            write_inside = run_writer(builder_, kernel_.output, columns);
        }

        only_if(is_interior, [&] {
            for_each_pixel(run, [&](const Vec2& pixel) {
                write_inside(pixel, pixels_.evaluate(kernel_.result, {pixel, pixel}, hooks));
            });
        });
        only_if(!is_interior, [&] { emit_with_edge_tests(write); });
    }

private:
    using PixelVisitor = std::function<void(const Vec2& pixel)>;

    Number column_rows() const { return builder_.integers(blocks_.column_rows, "column_rows")[0]; }

    /// Blocks are aligned to the image, not to the tile.
    Vec2 locate_corner() const {
        const Number first_column = area_.first.x.apply(ir::Op::udiv, blocks_.width);
        return {(first_column + builder_.group_id(0)) * blocks_.width,
                (area_.first.y & -blocks_.height) + builder_.group_id(1) * column_rows()};
    }

    Number count_blocks() const {
        if (blocks_.has_one_block) {
            return builder_.integer(1);
        }
        const Number rows = min(column_rows(), area_.end.y - corner_.y);
        return (rows + (blocks_.height - 1)).apply(ir::Op::udiv, blocks_.height);
    }

    /// The fewest pixels that fill whole accesses to the output, as far as a patch's row has them.
    /// Runs would spread the loads of wider pixels over more cache lines, so with such an input
    /// they only fill words.
    std::int64_t run_length() const {
        const std::int64_t bytes = pixel_bytes(kernel_.output);
        const bool reads_wide_pixels = std::ranges::any_of(kernel_.inputs, [&](const auto& input) {
            return pixel_bytes(input) >= blocks_.access_bytes;
        });
        const std::int64_t access = reads_wide_pixels
                                        ? std::min<std::int64_t>(blocks_.access_bytes, 4)
                                        : blocks_.access_bytes;
        return std::min(blocks_.patch_width, access / std::gcd(access, bytes));
    }

    /// The pixels of a run then share their loads, even if those are not wide.
    bool has_stencil() const {
        return std::ranges::any_of(kernel_.nodes, [](const PassKernel::Node& node) {
            return std::ranges::any_of(node.edges, &PassKernel::Edge::has_constant_reach);
        });
    }

    /// A pixel outside the area is dropped, and its stages are told the nearest one inside. It
    /// still reads around its own place, so that the pixels of a patch share their loads.
    void emit_with_edge_tests(const PixelWriter& write) const {
        const bool has_runs = blocks_.access_bytes != 0 && has_stencil();
        for_each_pixel(has_runs ? run_length() : 1, [&](const Vec2& wanted) {
            const Vec2 pixel = area_.clamped(wanted);
            const Color color = pixels_.evaluate(kernel_.result, {pixel, wanted}, {});
            only_if(pixel.x.equals(wanted.x) & pixel.y.equals(wanted.y),
                    [&] { write(pixel, color); });
        });
    }

    void for_each_pixel(std::int64_t run, const PixelVisitor& visit) const {
        const auto visit_block = [&](Number block) {
            const Vec2 block_corner{corner_.x, corner_.y + block * blocks_.height};
            for_each_patch([&](Number patch) { visit(block_corner + offset_of(patch, run)); });
        };
        if (blocks_.has_one_block) {
            visit_block(builder_.integer(0));
        } else {
            for_range(builder_.integer(0), block_count_, 1, visit_block);
        }
    }

    /// Visits the numbers of the patches that this invocation takes in a block.
    void for_each_patch(const std::function<void(Number)>& visit) const {
        const std::int64_t patches =
            (blocks_.width / blocks_.patch_width) * (blocks_.height / blocks_.patch_height);
        const Number invocation = builder_.invocation_id(0);
        if (patches > blocks_.invocations) {
            for_range(builder_.integer(0), builder_.integer(patches), blocks_.invocations,
                      [&](Number first) { visit(first + invocation); });
        } else if (patches < blocks_.invocations) {
            only_if(invocation < patches, [&] { visit(invocation); });
        } else {
            visit(invocation);
        }
    }

    /// Where a pixel of the patch lies in the block. A patch's rows are adjacent. Its columns come
    /// in runs, and the runs of neighboring patches lie side by side.
    ///
    /// The pixels of a patch are the invocations along the work group's second axis, until
    /// coarsening merges them.
    Vec2 offset_of(Number patch, std::int64_t run) const {
        const auto digit = [this](Number number, std::int64_t place, std::int64_t base) {
            return base == 1 ? builder_.integer(0)
                             : number.apply(ir::Op::udiv, place).apply(ir::Op::urem, base);
        };
        const Number own = builder_.invocation_id(1);
        const std::int64_t across = blocks_.width / blocks_.patch_width;
        const Number own_run = digit(own, run, blocks_.patch_width / run);
        const Number own_row = digit(own, blocks_.patch_width, blocks_.patch_height);
        const Number patch_row = digit(patch, across, blocks_.height / blocks_.patch_height);
        return {(digit(patch, 1, across) + own_run * across) * run + digit(own, 1, run),
                patch_row * blocks_.patch_height + own_row};
    }

    PassBuilder& builder_;
    const PassKernel& kernel_;
    const PassKernel::Blocks& blocks_;
    PixelEvaluator& pixels_;
    KernelRect area_;  // Of the whole launch.
    Vec2 corner_;      // The top left of this work group's column.
    Number block_count_;
};

}  // namespace

void emit_patch_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write) {
    const PassKernel::Blocks& blocks = kernel.blocks;
    builder.ir_builder().program().group_size = {
        static_cast<std::uint32_t>(blocks.invocations),
        static_cast<std::uint32_t>(blocks.patch_width * blocks.patch_height), 1};
    PatchLoops(builder, kernel, pixels).emit(write);
}

}  // namespace polyglaze::image::codegen
