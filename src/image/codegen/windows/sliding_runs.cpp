#include "image/codegen/windows/sliding_runs.hpp"

namespace polyglaze::image::codegen {
namespace {

Numbers select_all(Number condition, const Numbers& if_true, const Numbers& if_false) {
    return ir::map_components({if_true, if_false}, [&](const Numbers& pair) {
        return select(condition, pair[0], pair[1]);
    });
}

/// Bands count pixels from the start of the image's first window, so the window of pixel i has the
/// pixels i to i + 2 radius.
class SlidingRun {
public:
    explicit SlidingRun(const WindowBuilder& window)
        : window_(window),
          builder_(window.pass()),
          along_(window.kernel().has_reach[0] ? 0 : 1),
          radius_(window.reach()[along_]),
          whole_bands_(2 * radius_ / run_band_pixels - 1),
          lane_(window.block().first[1 - along_] + builder_.invocation_id(0)) {
        for (std::size_t channel = 0; channel < window.channels(); ++channel) {
            open_band_.emplace_back(builder_.real(0));
            open_segment_.emplace_back(builder_.real(0));
            totals_.push_back(builder_.local_array(ir::Scalar::f32, window.kernel().capacity,
                                                   fmt::format("totals{}", channel)));
        }
    }

    void emit() {
        const KernelRect& block = window_.block();
        const Number first = block.first[along_] / run_band_pixels;
        const Number end = (block.end[along_] + (run_band_pixels - 1)) / run_band_pixels;
        only_if(lane_ < block.end[1 - along_], [&] {
            // The first steps only fill the ring.
            for_range(first - whole_bands_ - 1, end, 1, [&](Number band) {
                const Starts starts = read_starts(band);
                const Number slot = (band + 2 * whole_bands_) % whole_bands_;
                only_if(band >= first, [&] { write_band(band, slot, starts.joined); });
                keep_total(slot, starts.total);
            });
        });
    }

private:
    struct Starts {
        /// For each pixel of a band, what its window has after the whole bands, joined.
        std::vector<Numbers> joined;
        Numbers total;  ///< Of the band that these pixels complete.
    };

    Vec2 pixel_at(Number position) const {
        return along_ == 0 ? Vec2{position, lane_} : Vec2{lane_, position};
    }

    Numbers read(Number index) const { return window_.read(pixel_at(index - radius_)); }

    /// Reads the last pixel of each window of a band. Those pixels straddle two bands.
    Starts read_starts(Number band) {
        const Number phase = 2 * radius_ % run_band_pixels;
        Numbers open;
        for (const ir::Variable& channel : open_band_) {
            open.push_back(channel.get());
        }
        Starts starts{.total = open};
        for (std::int64_t i = 0; i < run_band_pixels; ++i) {
            const Numbers values = read(band * run_band_pixels + 2 * radius_ + i);
            const Number in_band = (phase + i) % run_band_pixels;
            open = select_all(in_band.equals(0), values, window_.join(open, values));
            starts.total = select_all(in_band.equals(run_band_pixels - 1), open, starts.total);
            starts.joined.push_back(i == 0 ? open : window_.join(starts.joined.back(), values));
        }
        for (std::size_t channel = 0; channel < open.size(); ++channel) {
            open_band_[channel].set(open[channel]);
        }
        return starts;
    }

    /// A band's slot in the ring follows from its place in the image, and so do the segments.
    void keep_total(Number slot, const Numbers& total) {
        for (std::size_t channel = 0; channel < total.size(); ++channel) {
            totals_[channel].store(slot, {total[channel]});
            const Number joined = window_.join(open_segment_[channel].get(), total[channel]);
            open_segment_[channel].set(select(slot.equals(0), total[channel], joined));
        }
        only_if(slot.equals(whole_bands_ - 1), [&] { close_segment(total); });
    }

    /// Joins each total in the ring with all the later ones.
    void close_segment(const Numbers& last) const {
        std::vector<ir::Variable> ends(last.begin(), last.end());
        for_range(builder_.integer(1), whole_bands_, 1, [&](Number step) {
            const Number slot = whole_bands_ - 1 - step;
            for (std::size_t channel = 0; channel < ends.size(); ++channel) {
                ends[channel].set(window_.join(totals_[channel][slot], ends[channel].get()));
                totals_[channel].store(slot, {ends[channel].get()});
            }
        });
    }

    /// The whole bands are the last segment's from `slot` on, and those of the open segment.
    Numbers join_whole_bands(Number slot) const {
        Numbers joined;
        for (std::size_t channel = 0; channel < totals_.size(); ++channel) {
            const Number end = totals_[channel][slot];
            joined.push_back(
                select(slot.equals(0), end, window_.join(end, open_segment_[channel].get())));
        }
        return joined;
    }

    /// Goes backward through the band, since each window's end is that of the next with one more
    /// pixel. All reads come before the first write, so that they can overlap.
    void write_band(Number band, Number slot, std::vector<Numbers> windows) const {
        const Number first = band * run_band_pixels;
        Numbers end = join_whole_bands(slot);
        for (std::int64_t i = run_band_pixels; i-- > 0;) {
            end = window_.join(end, read(first + i));
            windows[i] = window_.join(end, windows[i]);
        }
        const KernelRect& block = window_.block();
        for (std::int64_t i = 0; i < run_band_pixels; ++i) {
            for (Number& channel : windows[i]) {
                channel = window_.finish(channel, radius_);
            }
            const Number position = first + i;
            window_.write(pixel_at(position), windows[i],
                          (position >= block.first[along_]) & (position < block.end[along_]));
        }
    }

    const WindowBuilder& window_;
    PassBuilder& builder_;
    std::size_t along_;  // The window's axis.
    Number radius_;
    Number whole_bands_;
    Number lane_;  // The invocation's place on the other axis.

    // For each channel.
    std::vector<ir::Variable> open_band_;     // The pixels of the latest band so far, joined.
    std::vector<ir::Variable> open_segment_;  // The totals of the latest segment so far, joined.
    std::vector<ir::ArrayRef> totals_;
};

}  // namespace

void emit_sliding_runs(const WindowBuilder& window) {
    SlidingRun(window).emit();
}

}  // namespace polyglaze::image::codegen
