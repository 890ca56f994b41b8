#include "image/codegen/row_ring.hpp"

#include <algorithm>

namespace polyglaze::image::codegen {
namespace {

KernelRect clamped_to_ring(PassBuilder& builder, const PassKernel::RowLoop& loop,
                           const KernelRect& needed) {
    const Vec2 size = builder.integer_pair(loop.size, "size");
    const Number zero = builder.integer(0);
    const KernelRect image{{zero, zero}, size};
    const Vec2 first = image.clamped(needed.first);
    const Vec2 last = image.clamped({needed.end.x - 1, needed.end.y - 1});
    const Number span = builder.integers(loop.span, "span")[0];
    return {first, {min(last.x + 1, first.x + span), last.y + 1}};
}

}  // namespace

RowRing::RowRing(PassBuilder& builder, const PassKernel::RowLoop& loop, const KernelRect& needed)
    : builder_(builder),
      loop_(loop),
      lead_(builder.integers(loop.lead, "lead")[0]),
      rows_(builder.integers(loop.rows, "ring_rows")[0]),
      stride_(builder.integers(loop.stride, "stride")[0]),
      needed_(needed),
      computed_(clamped_to_ring(builder, loop, needed)),
      origin_(builder.integers(loop.margin, "margin")[0] - computed_.first.x) {}

Number RowRing::origin_of(Number y) const {
    return (y + rows_).apply(ir::Op::urem, rows_) * stride_ + origin_;
}

void RowRing::store(PassKernel::Producer output, Number index, const Color& color, bool has_alpha) {
    std::vector<std::size_t>& arrays = array_of_channel_[output];
    for (std::size_t channel = 0; channel < (has_alpha ? 4 : 3); ++channel) {
        if (channel == arrays.size()) {
            const ir::Value value = color[channel].value();
            arrays.push_back(std::ranges::find(stored_, value) - stored_.begin());
            if (arrays.back() == stored_.size()) {
                stored_.push_back(value);
                owners_.emplace_back(output, channel);
                arrays_.push_back(builder_.dynamic_array(ir::Scalar::f32, loop_.cells, "ring"));
            }
        }
        if (owners_[arrays[channel]] == std::pair(output, channel)) {
            arrays_[arrays[channel]].store(index, {color[channel]});
        }
    }
}

void RowRing::pad(Number y) const {
    // A reader's overshoot is dropped, but it must see real pixels, or a filter's loop might never
    // end. Those of an earlier lap will do.
    const Number is_first_lap = y - computed_.first.y < rows_;
    const Number right_end = needed_.end.x + select(is_first_lap, y.literal(row_overshoot), 0);
    // Whole vectors on the left cannot overshoot into the computed cells.
    const Number left_cells = max(computed_.first.x - needed_.first.x, 0);
    const Number left_first =
        computed_.first.x - ((left_cells + (row_overshoot - 1)) & -row_overshoot);
    const Number first_side = select(left_cells > 0, y.literal(0), 1);
    const Number end_side = select(right_end > computed_.end.x, y.literal(2), 1);
    const Number origin = origin_of(y);
    for_range(first_side, end_side, 1, [&](Number side) {
        const Number is_left = side.equals(0);
        const Number edge = origin + select(is_left, computed_.first.x, computed_.end.x - 1);
        Numbers samples;
        for (const ir::ArrayRef& array : arrays_) {
            samples.push_back(array[edge]);
        }
        const Number first = origin + select(is_left, left_first, computed_.end.x);
        const Number end = origin + select(is_left, computed_.first.x, right_end);
        parallel_for(first, end, [&](Number cell) {
            for (std::size_t index = 0; index < arrays_.size(); ++index) {
                arrays_[index].store(cell, {samples[index]});
            }
        });
    });
}

RowRing::HeldRows RowRing::held_rows(Number first, Number last) const {
    const Number last_row = computed_.end.y - 1;
    const Number top = clamp(first, computed_.first.y, last_row);
    return {top, clamp(last, computed_.first.y, last_row), top.apply(ir::Op::urem, rows_) - top};
}

Color RowRing::load(PassKernel::Producer output, const HeldRows& rows, Number y, Number x) const {
    const Number unwrapped = clamp(y, rows.first, rows.last) + rows.to_place;
    const Number place = unwrapped.apply(ir::Op::umin, unwrapped - rows_);
    const Number index = place * stride_ + origin_ + x;
    std::map<std::size_t, Number> samples;  // By array.
    Color color;
    for (const std::size_t array : array_of_channel_.at(output)) {
        if (!samples.contains(array)) {
            samples.emplace(array, arrays_[array][index]);
        }
        color.push_back(samples.at(array));
    }
    return color;
}

}  // namespace polyglaze::image::codegen
