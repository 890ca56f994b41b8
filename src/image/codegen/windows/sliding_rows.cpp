#include "image/codegen/windows/sliding_rows.hpp"

#include <cmath>

namespace polyglaze::image::codegen {
namespace {

/// Levels 0 to 4 serve windows of up to 8 * 4^4 pixels.
constexpr std::int64_t level_count = 5;

/// A window takes up to 7 values from its top level, and up to 3 from each of the others.
constexpr std::int64_t max_level_taps = 7 + 3 * (level_count - 1);

/// The scratch array is rows of one length. First come the levels, which the channels use in turn.
/// Then come *planes*, each with a row for every channel: the result, a band's ends, and a ring of
/// bands' totals. In a plane, column 0 is the first that is computed.
class SlidingRows {
public:
    explicit SlidingRows(const WindowBuilder& window)
        : window_(window),
          builder_(window.pass()),
          block_(window.block()),
          reach_(window.reach()),
          slides_across_(window.kernel().has_reach[0]),
          slides_down_(window.kernel().has_reach[1]),
          stride_(window.argument(window.kernel().stride, "stride")),
          band_rows_(window.argument(window.kernel().band_rows, "band_rows")),
          whole_bands_(2 * reach_.y / band_rows_ - 1),
          first_column_(max(block_.first.x - reach_.x, 0)),
          columns_(min(block_.end.x + reach_.x, window.image_width()) - first_column_),
          width_(block_.end.x - block_.first.x),
          padding_(first_column_ - (block_.first.x - reach_.x)),
          line_((padding_ + (row_overshoot - 1)) & -row_overshoot),
          cells_(builder_.dynamic_array(ir::Scalar::f32, window.kernel().cells, "cells")),
          taps_(builder_.shared_array(ir::Scalar::i32, max_level_taps, "taps")) {}

    void emit() const {
        const Levels levels = choose_levels();
        const Number top = block_.first.y;
        // The first window's whole bands are totaled before any row is written.
        const Number start =
            slides_down_ ? (top / band_rows_ + 1) * band_rows_ - 2 * reach_.y : top;
        for_range(start, block_.end.y, 1, [&](Number y) {
            if (slides_down_) {
                add_to_total(y + 2 * reach_.y);
            }
            only_if(y >= top, [&] { compute_row(y, levels); });
        });
    }

private:
    struct Levels {
        Number top;   ///< The highest that a window uses.
        Number taps;  ///< How many entries of `taps_` make a window.
    };

    Number zero() const { return builder_.integer(0); }

    /// The first cell of a channel's row in a plane.
    Number row_of(Number plane, auto channel) const {
        return (plane * window_.channels() + channel + level_count) * stride_;
    }

    Number result_plane() const { return zero(); }

    /// From this row of the current band to the last of the whole bands that follow it, joined.
    static Number end_plane(Number row_in_band) { return row_in_band + 1; }

    /// A band's rows joined, as far as they have been added.
    Number total_plane(Number band) const { return band_rows_ + 2 + band % (whole_bands_ + 2); }

    /// Where a level's value for the block's first window starts. Level 0 is the padded row.
    Number start_of_level(Number level) const {
        return select(level.equals(0), line_ - padding_, level * stride_);
    }

    /// Joins `values(column)` to the plane `from`, unless `is_first`, and stores that in `to`.
    void accumulate(Number to, Number from, Number is_first,
                    const std::function<Numbers(Number)>& values) const {
        parallel_for(zero(), columns_, [&](Number column) {
            const Numbers added = values(column);
            for (std::size_t channel = 0; channel < added.size(); ++channel) {
                const Number earlier = cells_[row_of(from, channel) + column];
                const Number joined = window_.join(earlier, added[channel]);
                cells_.store(row_of(to, channel) + column,
                             {select(is_first, added[channel], joined)});
            }
        });
    }

    void accumulate_row(Number to, Number from, Number is_first, Number y) const {
        accumulate(to, from, is_first, [&](Number column) {
            return window_.read({first_column_ + column, y});
        });
    }

    Numbers load_channels(Number plane, Number column) const {
        Numbers values;
        for (std::size_t channel = 0; channel < window_.channels(); ++channel) {
            values.push_back(cells_[row_of(plane, channel) + column]);
        }
        return values;
    }

    /// Bands count rows from the top of the image's first window, so the window of row y has the
    /// rows y to y + 2 radius.
    void add_to_total(Number row) const {
        const Number total = total_plane(row / band_rows_);
        accumulate_row(total, total, (row % band_rows_).equals(0), row - reach_.y);
    }

    /// Fills the planes of ends, for the rows from `row` to the last of its band.
    void join_ends(Number row) const {
        const Number band = row / band_rows_;
        const Number middle = end_plane(band_rows_);
        for_range(zero(), whole_bands_, 1, [&](Number index) {
            const Number total = total_plane(band + 1 + index);
            accumulate(middle, middle, index.equals(0),
                       [&](Number column) { return load_channels(total, column); });
        });
        const Number first_row = band * band_rows_;
        for_range(row - first_row, band_rows_, 1, [&](Number step) {
            const Number in_band = band_rows_ - 1 - (step - (row - first_row));
            accumulate_row(end_plane(in_band), end_plane(in_band + 1), builder_.boolean(false),
                           first_row + in_band - reach_.y);
        });
    }

    /// Stores one channel of a row, after its window down the columns, from the cell `to` on.
    void finish_columns(Number y, Number channel, Number to) const {
        if (!slides_down_) {
            const Number from = row_of(end_plane(zero()), channel);
            parallel_for(zero(), columns_, [&](Number column) {
                cells_.store(to + column, {cells_[from + column]});
            });
            return;
        }
        // Some windows have one more whole band than the ends include.
        const Number last_band = (y + 2 * reach_.y) / band_rows_;
        const Number has_more = last_band - y / band_rows_ > whole_bands_ + 1;
        const Number end = row_of(end_plane(y % band_rows_), channel);
        const Number start = row_of(total_plane(last_band), channel);
        const Number more = select(has_more, row_of(total_plane(last_band - 1), channel), start);
        parallel_for(zero(), columns_, [&](Number column) {
            const Number most = window_.join(cells_[end + column], cells_[start + column]);
            const Number all = select(has_more, window_.join(most, cells_[more + column]), most);
            cells_.store(to + column, {window_.finish(all, 2 * reach_.y + 1)});
        });
    }

    /// Lists the cells, relative to a pixel's, whose values make up its window: the digits of the
    /// window's width in base 4. For a minimum or a maximum they may overlap, and so can all be on
    /// the top level.
    Levels choose_levels() const {
        const Number width = 2 * reach_.x + 1;
        const Number top = (30 - width.apply(ir::Op::leading_zeros)) / 2;
        const bool may_overlap = window_.kernel().operation != WindowOperation::mean;
        ir::Variable count(zero());
        ir::Variable covered(zero());
        for_range(zero(), top + 1, 1, [&](Number step) {
            const Number level = top - step;
            const Number span = builder_.integer(1) << (2 * level);
            const Number rest = width - covered.get();
            const Number digit = (may_overlap ? rest + span - 1 : rest) / span;
            for_range(zero(), digit, 1, [&](Number /*index*/) {
                taps_.store(count.get(),
                            {start_of_level(level) + min(covered.get(), width - span)});
                count.set(count.get() + 1);
                covered.set(covered.get() + span);
            });
        });
        return {top, count.get()};
    }

    /// Repeats the image's edge pixels, where the block's windows reach beyond them.
    void pad_line() const {
        const auto fill = [&](Number first, Number end, Number value) {
            parallel_for(first, end, [&](Number cell) { cells_.store(cell, {value}); });
        };
        const Number end = line_ + columns_;
        fill(zero(), line_, cells_[line_]);
        fill(end, line_ - padding_ + width_ + 2 * reach_.x, cells_[end - 1]);
    }

    void build_level(Number level) const {
        const Number below = start_of_level(level - 1);
        const Number start = start_of_level(level);
        const Number step = builder_.integer(1) << (2 * (level - 1));
        parallel_for(zero(), width_ + 2 * reach_.x + 1 - 4 * step, [&](Number x) {
            const auto pair = [&](Number first) {
                return window_.join(cells_[first + x], cells_[first + step + x]);
            };
            const Number left = pair(below);
            cells_.store(start + x, {window_.join(left, pair(below + 2 * step))});
        });
    }

    void slide_across(const Levels& levels, Number result) const {
        pad_line();
        for_range(builder_.integer(1), levels.top + 1, 1,
                  [&](Number level) { build_level(level); });
        parallel_for(zero(), width_, [&](Number x) {
            ir::Variable joined(cells_[taps_[0] + x]);
            for_range(builder_.integer(1), levels.taps, 1, [&](Number tap) {
                joined.set(window_.join(joined.get(), cells_[taps_[tap] + x]));
            });
            cells_.store(result + x, {window_.finish(joined.get(), 2 * reach_.x + 1)});
        });
    }

    void compute_row(Number y, const Levels& levels) const {
        if (slides_down_) {
            only_if(y.equals(block_.first.y) | (y % band_rows_).equals(0), [&] { join_ends(y); });
        } else {
            accumulate_row(end_plane(zero()), end_plane(zero()), builder_.boolean(true), y);
        }
        const auto channels = static_cast<std::int64_t>(window_.channels());
        for_range(zero(), builder_.integer(channels), 1, [&](Number channel) {
            const Number result = row_of(result_plane(), channel);
            finish_columns(y, channel, slides_across_ ? line_ : result);
            if (slides_across_) {
                slide_across(levels, result);
            }
            repeat_last_cell(cells_, result + width_);
        });
        parallel_for(block_.first.x, block_.end.x, [&](Number x) {
            window_.write({x, y}, load_channels(result_plane(), x - block_.first.x),
                          x < block_.end.x);
        });
    }

    const WindowBuilder& window_;
    PassBuilder& builder_;
    KernelRect block_;
    Vec2 reach_;
    bool slides_across_;
    bool slides_down_;
    Number stride_;
    Number band_rows_;
    Number whole_bands_;  // Every window has at least this many.

    // The columns that the block's windows have within the image.
    Number first_column_;
    Number columns_;

    Number width_;    // Of the block.
    Number padding_;  // The columns that its windows have to the left of the image.
    Number line_;     // The cell of level 0 that has `first_column_`.
    ir::ArrayRef cells_;
    ir::ArrayRef taps_;
};

}  // namespace

/// With twice as many rows in a band as bands in a window, the whole bands cost half an operation
/// for each pixel. A window must have at least one.
std::int64_t band_rows_for(std::int64_t radius) {
    return std::max<std::int64_t>(
        std::min<std::int64_t>(std::lround(2 * std::sqrt(radius)), radius), 1);
}

/// A row's start is aligned, and its loops overshoot. An odd stride spreads the rows over the sets
/// of the cache.
std::int64_t sliding_row_stride(std::int64_t block_width, const Reach& reach) {
    return ((divide_up(block_width + 2 * reach.x, row_overshoot) + 2) | 1) * row_overshoot;
}

std::int64_t sliding_row_count(const Reach& reach) {
    const std::int64_t band_rows = band_rows_for(reach.y);
    const std::int64_t planes = 1 + (band_rows + 1) + (2 * reach.y / band_rows + 1);
    return level_count + 4 * planes;
}

void emit_sliding_rows(const WindowBuilder& window) {
    SlidingRows(window).emit();
}

}  // namespace polyglaze::image::codegen
