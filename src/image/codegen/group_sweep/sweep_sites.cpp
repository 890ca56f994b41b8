#include "image/codegen/group_sweep/sweep_sites.hpp"

namespace polyglaze::image::codegen {

SweepColumn SweepColumn::locate(PassBuilder& builder, const PassKernel& kernel) {
    const PassKernel::Blocks& blocks = kernel.blocks;
    const KernelRect area = builder.rect(blocks.area, "area");
    const std::int64_t inset = kernel.sweep.layout.back().inset;
    const std::int64_t width = blocks.width - 2 * inset;
    const Number column = area.first.x.apply(ir::Op::udiv, width) + builder.group_id(0);
    const Number rows = builder.integers(blocks.column_rows, "column_rows")[0];
    const Number longer = builder.integers(kernel.sweep.longer_columns, "longer_columns")[0];
    const auto top_of = [&](Number part) {
        return (area.first.y & -blocks.height) + part * rows + min(part, longer) * blocks.height;
    };
    const Number part = builder.group_id(1);
    return {area, column * width - inset, top_of(part), min(top_of(part + 1), area.end.y)};
}

SweepSites::SweepSites(PassBuilder& builder, const PassKernel& kernel, const SweepColumn& column)
    : builder_(builder),
      kernel_(kernel),
      blocks_(kernel.blocks),
      layout_(kernel.sweep.layout),
      column_(column),
      first_step_(column.top - builder.integers(kernel.sweep.warmup_rows, "warmup_rows")[0]),
      place_in_run_(blocks_.pixels_per_invocation == 1 ? builder.integer(0)
                                                       : builder.invocation_id(1)) {}

bool SweepSites::is_result(std::size_t loop) const {
    return loop == layout_.size() - 1 || kernel_.sweep.loops[loop + 1].only_copies();
}

/// The first pixel of the invocation's run. Neighboring invocations lie across the runs.
Vec2 SweepSites::run_of(const LoopLayout& loop) const {
    const Number invocation = builder_.invocation_id(0);
    const std::int64_t period = loop.runs_across ? blocks_.height : blocks_.width;
    const bool is_one_period = period == blocks_.invocations;
    const Number across = is_one_period ? invocation : invocation & (period - 1);
    const Number along =
        is_one_period ? builder_.integer(0)
                      : invocation.apply(ir::Op::udiv, period) * blocks_.pixels_per_invocation;
    return loop.runs_across ? Vec2{along + loop.inset, across} : Vec2{across, along};
}

/// The pixels that the loop's stages may be told. Null if they never ask.
std::optional<KernelRect> SweepSites::bounds_of(std::size_t loop) const {
    const PassKernel::RowLoop& described = kernel_.sweep.loops[loop];
    if (loop == layout_.size() - 1) {
        return column_.area;
    }
    if (described.reads.empty() && !described.depends_on_position) {
        return std::nullopt;
    }
    const Number zero = builder_.integer(0);
    return KernelRect{{zero, zero}, builder_.integer_pair(described.size, "size")};
}

SweepSite SweepSites::in_run(std::size_t loop, Number step) const {
    const Number zero = builder_.integer(0);
    const Vec2 offset =
        layout_[loop].runs_across ? Vec2{place_in_run_, zero} : Vec2{zero, place_in_run_};
    return site_at(loop, {run_of(layout_[loop]), offset}, step);
}

/// A run down a column that is outside the image is computed in the nearest one inside. So the
/// buffered rows repeat the image's left and right edges. Where it must, a reader repeats the
/// top and the bottom.
SweepSite SweepSites::site_at(std::size_t index, const Cell& own, Number step) const {
    const LoopLayout& loop = layout_[index];
    const std::optional<KernelRect> bounds = bounds_of(index);
    Cell read = own;
    if (bounds && !loop.runs_across) {
        read.run.x =
            clamp(column_.left + own.run.x, bounds->first.x, bounds->end.x - 1) - column_.left;
    }
    if (!loop.feeds.empty()) {
        const std::int64_t width = loop.runs_across ? blocks_.pixels_per_invocation : 1;
        const std::int64_t last = blocks_.width - loop.inset - width;
        read.run.x = clamp(read.run.x, loop.inset, last);
    }
    const Vec2 wanted = Vec2{column_.left, step + loop.lead} + read.run + read.offset;
    const Vec2 pixel = bounds ? bounds->clamped(wanted) : wanted;
    // The loads clamp by themselves, and the result's other pixels are dropped.
    return {own, read, {pixel, is_result(index) ? wanted : pixel}};
}

ValidRows SweepSites::valid_rows(std::size_t loop, std::int64_t history, Number step) const {
    const Number top = step + layout_[loop].lead;
    const Number height = builder_.integer_pair(kernel_.sweep.loops[loop].size, "size").y;
    const auto held = [&](Number row) { return clamp(row, -history, blocks_.height - 1); };
    return {held(max(first_step_ - step, -top)), held(height - 1 - top)};
}

Number SweepSites::has_halo(std::size_t loop, const Cell& own) const {
    const std::int64_t inset = layout_[loop].inset;
    return inset == 0 ? builder_.boolean(true)
                      : (own.run.x - inset).is_below_unsigned(blocks_.width - 2 * inset);
}

SweepSite SweepSites::in_margin(std::size_t loop, Number item, Number step) const {
    const std::int64_t margin = layout_[loop].margin;
    const Number column = item.apply(ir::Op::urem, 2 * margin) - margin;
    const Vec2 cell{select(column < 0, column, column + blocks_.width),
                    item.apply(ir::Op::udiv, 2 * margin)};
    const Number zero = builder_.integer(0);
    return site_at(loop, {cell, {zero, zero}}, step);
}

}  // namespace polyglaze::image::codegen
