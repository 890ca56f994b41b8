#include "image/codegen/windows/sliding_bands.hpp"

#include <algorithm>
#include <optional>

#include "image/codegen/windows/row_windows.hpp"

namespace polyglaze::image::codegen {
namespace {

/// The totals of the latest bands of a column, joined in constant time. This is van Herk's
/// algorithm again: the bands that fill the ring once are a *segment*, so the latest bands are the
/// end of one segment and the start of the next.
class BandRing {
public:
    /// A band's slot follows from its place in the image, and so do the segments.
    BandRing(const WindowBuilder& window, Number length, Number first_band)
        : window_(window),
          length_(length),
          slot_((first_band + 2 * length) % length),
          open_segment_(Numbers(window.channels(), window.pass().real(0))) {
        while (totals_.size() < window.channels()) {
            totals_.push_back(window.pass().local_array(ir::Scalar::f32,
                                                        window.kernel().group.max_bands_of_column,
                                                        fmt::format("totals{}", totals_.size())));
        }
    }

    Numbers joined() const {
        const Numbers end = load(slot_.get());
        return select_all(slot_.get().equals(0), end, window_.join(end, open_segment_.get()));
    }

    /// Replaces the oldest total.
    void push(const Numbers& total) {
        const Number slot = slot_.get();
        store(slot, total);
        open_segment_.set(
            select_all(slot.equals(0), total, window_.join(open_segment_.get(), total)));
        const Number is_last = slot.equals(length_ - 1);
        only_if(is_last, [&] { close_segment(total); });
        slot_.set(select(is_last, 0, slot + 1));
    }

private:
    Numbers load(Number slot) const {
        Numbers total;
        for (const ir::ArrayRef& words : totals_) {
            total.push_back(words[slot]);
        }
        return total;
    }

    void store(Number slot, const Numbers& total) const {
        for (std::size_t i = 0; i < totals_.size(); ++i) {
            totals_[i].store(slot, {total[i]});
        }
    }

    /// Joins each total with all the later ones.
    void close_segment(const Numbers& last) const {
        ir::Variables end(last);
        for_range(length_.literal(1), length_, 1, [&](Number step) {
            const Number slot = length_ - 1 - step;
            end.set(window_.join(load(slot), end.get()));
            store(slot, end.get());
        });
    }

    const WindowBuilder& window_;
    Number length_;
    ir::Variable slot_;           // Of the oldest total.
    ir::Variables open_segment_;  // The totals of the latest segment so far, joined.
    std::vector<ir::ArrayRef> totals_;
};

/// The windows down one column, for one band after another.
class ColumnWindows {
public:
    ColumnWindows(const WindowBuilder& window, Number first_band)
        : window_(window),
          shape_(window.reach().y),
          ring_(window, shape_.whole_bands, first_band),
          tail_(zeros()),
          middle_(zeros()) {
        while (std::ssize(prefixes_) < band_pixels - 1) {
            prefixes_.emplace_back(zeros());
        }
    }

    /// Moves on to the next band, given the pixels that follow its first window.
    void enter(Band pixels) {
        middle_.set(window_.join(ring_.joined(), tail_.get()));
        const Band prefixes = prefixes_of(window_, pixels);
        for (std::size_t i = 0; i < prefixes_.size(); ++i) {
            prefixes_[i].set(prefixes[i]);
        }
        ring_.push(window_.join(tail_.get(), odd_prefix(prefixes, band_pixels - shape_.remainder)));
        std::ranges::reverse(pixels);
        tail_.set(odd_prefix(prefixes_of(window_, pixels), shape_.remainder));
    }

    /// The windows that start in the current band, joined, given its own pixels.
    Band windows(Band pixels) const {
        Band prefixes;
        for (const ir::Variables& prefix : prefixes_) {
            prefixes.push_back(prefix.get());
        }
        pixels.back() = window_.join(pixels.back(), middle_.get());
        return join_ends(window_, suffixes_of(window_, pixels), prefixes);
    }

private:
    Numbers zeros() const {
        Numbers values(window_.channels(), window_.pass().real(0));
        return values;
    }

    const WindowBuilder& window_;
    WindowInBands shape_;
    BandRing ring_;
    ir::Variables tail_;    // The pixels that have entered since the last whole band, joined.
    ir::Variables middle_;  // What all the band's windows have in common, joined.
    std::vector<ir::Variables> prefixes_;  // Of the pixels that have entered last.
};

/// The kernel. Bands count pixels from the start of the image's first window, so the window of
/// pixel i starts at i.
class SlidingBands {
public:
    explicit SlidingBands(const WindowBuilder& window)
        : window_(window),
          builder_(window.pass()),
          block_(window.block()),
          reach_(window.reach()),
          x_((window.kernel().has_reach[0] ? block_.first.x & -band_pixels : block_.first.x) +
             builder_.invocation_id(0)) {
        if (window.kernel().has_reach[0]) {
            rows_.emplace(window);
        }
    }

    /// Each pixel is read twice: where it enters the windows, and where it leaves them.
    void emit_strip() const {
        const Number first = block_.first.y / band_pixels;
        const Number end = (block_.end.y + (band_pixels - 1)) / band_pixels;
        const Number start = first - WindowInBands(reach_.y).whole_bands - 1;
        ColumnWindows columns(window_, start);
        for_range(first, end, 1, [&](Number band) {
            const Number top = band * band_pixels;
            // The first step also fills the ring. PoCL miscompiles barriers in a branch, so the
            // loop is this way round.
            ir::Variable next(select(band.equals(first), start, band));
            repeat_until(builder_.ir_builder(), [&] {
                const Number entering = next.get();
                columns.enter(read_column(entering * band_pixels + 2 * reach_.y + 1));
                next.set(entering + 1);
                return entering >= band;
            });
            write(columns.windows(read_column(top)), [&](std::int64_t i) {
                return Vec2{x_, top + i};
            });
        });
    }

    /// With no reach along the columns, a work group's cells are all in one row of the image.
    void emit_row() const {
        const auto pixel_of = [&](std::int64_t i) {
            return Vec2{x_ + i * window_.kernel().group.invocations, block_.first.y};
        };
        Band cells;
        for (std::int64_t i = 0; i < band_pixels; ++i) {
            cells.push_back(window_.read(pixel_of(i) - reach_));
        }
        write(cells, pixel_of);
    }

private:
    Band read_column(Number top) const {
        Band band;
        for (std::int64_t i = 0; i < band_pixels; ++i) {
            band.push_back(window_.read(Vec2{x_, top + i} - reach_));
        }
        return band;
    }

    /// Joins the columns' windows along the rows, and writes the pixels that are in the block.
    void write(const Band& columns, const std::function<Vec2(std::int64_t)>& pixel_of) const {
        Band windows = rows_ ? rows_->join_windows(columns) : columns;
        const Number count = (2 * reach_.x + 1) * (2 * reach_.y + 1);
        const Vec2 size = block_.end - block_.first;
        for (std::int64_t i = 0; i < band_pixels; ++i) {
            for (Number& channel : windows[i]) {
                channel = window_.finish(channel, count);
            }
            const Vec2 offset = pixel_of(i) - block_.first;
            only_if(offset.x.is_below_unsigned(size.x) & offset.y.is_below_unsigned(size.y),
                    [&] { window_.write(pixel_of(i), windows[i], builder_.boolean(true)); });
        }
    }

    const WindowBuilder& window_;
    PassBuilder& builder_;
    KernelRect block_;
    Vec2 reach_;
    Number x_;  // The first column that this invocation writes, if it is in the block.
    std::optional<RowWindows> rows_;
};

}  // namespace

std::int64_t columns_of_band_group(const PassKernel::Window& kernel) {
    return kernel.group.invocations * (kernel.has_reach[1] ? 1 : band_pixels);
}

void emit_sliding_bands(const WindowBuilder& window) {
    window.pass().ir_builder().program().min_resident_groups =
        static_cast<std::uint32_t>(window.kernel().group.resident);
    const SlidingBands bands(window);
    if (window.kernel().has_reach[1]) {
        bands.emit_strip();
    } else {
        bands.emit_row();
    }
}

}  // namespace polyglaze::image::codegen
