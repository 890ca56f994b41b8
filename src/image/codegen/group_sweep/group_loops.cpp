#include "image/codegen/group_sweep/group_loops.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "image/codegen/group_sweep/buffered_rows.hpp"
#include "image/codegen/group_sweep/live_channels.hpp"
#include "image/codegen/group_sweep/sweep_sites.hpp"

// The code is written for one pixel of a run. The pixels are invocations along the work group's
// second axis, until coarsening merges them. What does not depend on that axis runs only once.

namespace polyglaze::image::codegen {
namespace {

using Edge = PassKernel::Edge;
using Feed = LoopLayout::Feed;

/// What both versions of a sweep work with.
struct SweepContext {
    PassBuilder& builder;
    const PassKernel& kernel;
    PixelEvaluator& pixels;
    const PixelWriter& write;
    std::vector<std::optional<SharedRows>> shared;  ///< For each loop but the last.
};

/// One version of the sweep.
class GroupLoops {
public:
    GroupLoops(const SweepContext& context, const SweepColumn& column,
               std::vector<LiveChannels> channels)
        : builder_(context.builder),
          kernel_(context.kernel),
          blocks_(kernel_.blocks),
          layout_(kernel_.sweep.layout),
          pixels_(context.pixels),
          write_(context.write),
          shared_(context.shared),
          column_(column),
          sites_(builder_, kernel_, column),
          channels_(std::move(channels)) {
        for (std::size_t loop = 0; loop < layout_.size(); ++loop) {
            for (const Feed& feed : layout_[loop].feeds) {
                if (feed.path != Feed::Path::shared) {
                    windows_.try_emplace({loop, feed.loop}, builder_,
                                         channels_[feed.loop].sample_count(), feed.history,
                                         blocks_.height);
                }
            }
        }
    }

    void emit_general() {
        for_range(sites_.first_step(), column_.bottom, blocks_.height, [&](Number step) {
            run_phase(0, step);
            run_later_phases(step);
        });
    }

    /// Returns the first row of the column that is still to be computed.
    Number emit_opaque() {
        saw_alpha_ = builder_.shared_array(ir::Scalar::i32, 1, "saw_alpha");
        const Number zero = builder_.integer(0);
        only_if(builder_.invocation_id(0).equals(0), [&] { saw_alpha_->store(zero, {zero}); });
        builder_.ir_builder().barrier();
        ir::Variable next(sites_.first_step());
        repeat(builder_.ir_builder(), [&](const ir::BreakIf& break_if) {
            const Number step = next.get();
            break_if(step >= column_.bottom);
            run_phase(0, step);
            break_if((*saw_alpha_)[zero].equals(1));
            run_later_phases(step);
            next.set(step + blocks_.height);
        });
        return max(next.get(), column_.top);
    }

private:
    std::size_t last_loop() const { return layout_.size() - 1; }

    void run_later_phases(Number step) {
        for (std::int64_t phase = 1; phase <= layout_.back().phase; ++phase) {
            run_phase(phase, step);
        }
    }

    void run_phase(std::int64_t phase, Number step) {
        // The first phase reads no shared memory, so its loads need not be held across the barrier.
        if (phase == 0 && must_wait_to_store(phase)) {
            builder_.ir_builder().barrier();
        }
        for (std::size_t loop = 0; loop < layout_.size(); ++loop) {
            if (layout_[loop].phase == phase) {
                run_loop(loop, step);
            }
        }
        if (phase == layout_.back().phase) {
            return;
        }
        if (phase > 0 && must_wait_to_store(phase)) {
            builder_.ir_builder().barrier();
        }
        for (std::size_t loop = 0; loop < last_loop(); ++loop) {
            if (layout_[loop].phase == phase && shared_[loop]) {
                store_block(loop, step);
            }
        }
        builder_.ir_builder().barrier();
    }

    /// Whether other invocations may still be reading the shared memory that a phase overwrites.
    bool must_wait_to_store(std::int64_t phase) const {
        const auto is_from_phase = [&](const Feed& feed) {
            return feed.path != Feed::Path::own_window && layout_[feed.loop].phase == phase;
        };
        return std::ranges::any_of(layout_, [&](const LoopLayout& loop) {
            // No barrier follows the last phase, which the next step's first phase comes after.
            const bool reads_late = phase == 0 && loop.phase == layout_.back().phase &&
                                    std::ranges::any_of(loop.feeds, is_from_phase);
            return reads_late || (loop.phase == phase && loop.is_overlaid);
        });
    }

    void run_loop(std::size_t loop, Number step) {
        const SweepSite site = sites_.in_run(loop, step);
        fill_windows(loop, site, step);
        if (loop == last_loop()) {
            only_if(step >= column_.top,
                    [&] { write_pixel(site, compute(loop, site, step).front(), step); });
        } else if (sites_.is_result(loop)) {
            latest_.insert_or_assign(loop,
                                     std::vector<Color>{result_after_warmup(loop, site, step)});
        } else {
            latest_.insert_or_assign(loop, compute(loop, site, step));
        }
        for (const Feed& feed : layout_[loop].feeds) {
            if (feed.path != Feed::Path::shared) {
                windows_.at({loop, feed.loop}).shift();
            }
        }
    }

    /// The pass's result, or zeros above the column.
    Color result_after_warmup(std::size_t loop, const SweepSite& site, Number step) const {
        const Color zeros(4, builder_.real(0));
        std::vector<ir::Variable> channels(zeros.begin(), zeros.end());
        only_if(step >= column_.top, [&] {
            const Color color = compute(loop, site, step).front();
            for (std::size_t channel = 0; channel < color.size(); ++channel) {
                channels[channel].set(color[channel]);
            }
        });
        Color result;
        std::ranges::transform(channels, std::back_inserter(result), &ir::Variable::get);
        return result;
    }

    Numbers load_shared(std::size_t loop, const Cell& cell, Number step) const {
        const std::int64_t history = layout_[loop].shared_rows - blocks_.height;
        return shared_[loop].value().load(cell, step - sites_.first_step(),
                                          sites_.valid_rows(loop, history, step),
                                          channels_[loop].sample_count());
    }

    Numbers latest_samples(std::size_t loop) const {
        return channels_[loop].samples_of(latest_.at(loop));
    }

    void fill_windows(std::size_t loop, const SweepSite& site, Number step) const {
        for (const Feed& feed : layout_[loop].feeds) {
            if (feed.path == Feed::Path::shared) {
                continue;
            }
            const Numbers samples = feed.path == Feed::Path::own_window
                                        ? latest_samples(feed.loop)
                                        : load_shared(feed.loop, site.read, step);
            const RegisterWindow& window = windows_.at({loop, feed.loop});
            window.add(sites_.place_in_run(), samples);
            // A loop that runs during the warmup would also meet rows that were never computed.
            const bool has_only_valid_rows =
                layout_[feed.loop].repeats_edge_rows && sites_.is_result(loop);
            if (feed.history > 0 && !has_only_valid_rows) {
                window.repeat_edges(sites_.valid_rows(feed.loop, feed.history, step));
            }
        }
    }

    /// A read beyond the reach is clamped to the reach.
    Number offset_along(const Edge& edge, std::size_t axis, Number wanted) const {
        const std::int64_t least = edge.least_reach.at(axis);
        const std::optional<ir::Bits> known = builder_.ir_builder().known(wanted.value());
        if (known && std::abs(ir::signed_of(ir::Scalar::i32, *known)) <= least) {
            return wanted;
        }
        if (!edge.has_reach.at(axis)) {
            return builder_.integer(0);
        }
        const Number reach = edge.has_constant_reach
                                 ? builder_.integer(least)
                                 : builder_.integer_pair(edge.reach, "reach")[axis];
        return clamp(wanted, -reach, reach);
    }

    Color read(std::size_t loop, const SweepSite& site, Number step, const Edge& edge,
               const Vec2& wanted) const {
        const std::size_t producer = edge.line_buffer.value();
        const Vec2 apart = wanted - site.position.pixel;
        const std::int64_t delay = layout_[producer].lead - layout_[loop].lead;
        const Vec2 offset = site.read.offset + Vec2{offset_along(edge, 0, apart.x),
                                                    offset_along(edge, 1, apart.y) - delay};
        const auto window = windows_.find({loop, producer});
        const Numbers samples = window != windows_.end()
                                    ? window->second.load(offset.y)
                                    : load_shared(producer, {site.read.run, offset}, step);
        return channels_[producer].color_of(kernel_.sweep.loops[producer].index_of(edge.from),
                                            samples, latest_.at(producer));
    }

    std::vector<Color> compute(std::size_t loop, const SweepSite& site, Number step) const {
        const auto read_buffer = [&](const Edge& edge, const Vec2& wanted) {
            return read(loop, site, step, edge, wanted);
        };
        const auto assume_opaque = [&](PassKernel::Producer producer, Color color) {
            if (saw_alpha_ && is_taken_as_opaque(kernel_, loop, producer)) {
                const Number alpha = std::exchange(color[alpha_channel], builder_.real(1));
                only_if(!alpha.equals(1),
                        [&] { saw_alpha_->store(builder_.integer(0), {builder_.integer(1)}); });
            }
            return color;
        };
        return pixels_.evaluate_loop(kernel_.sweep.loops[loop], site.position,
                                     {read_buffer, assume_opaque});
    }

    void store_block(std::size_t index, Number step) const {
        const LoopLayout& loop = layout_[index];
        const Cell own = sites_.in_run(index, step).own;
        only_if(sites_.has_halo(index, own), [&] {
            shared_[index].value().store(own, step - sites_.first_step(), latest_samples(index));
        });
        if (loop.margin > 0) {
            fill_margins(index, step);
        }
    }

    /// The invocations take the cells beside the block one at a time.
    void fill_margins(std::size_t loop, Number step) const {
        const std::int64_t cells = 2 * layout_[loop].margin * blocks_.height;
        for (std::int64_t first = 0; first < cells; first += blocks_.invocations) {
            const Number item = builder_.invocation_id(0) + first;
            const SweepSite site = sites_.in_margin(loop, item, step);
            const std::vector<Color> colors = compute(loop, site, step);
            const bool is_full_round = first + blocks_.invocations <= cells;
            only_if(is_full_round ? builder_.boolean(true) : item < cells, [&] {
                shared_[loop].value().store(site.own, step - sites_.first_step(),
                                            channels_[loop].samples_of(colors));
            });
        }
    }

    /// The stores of a whole run need only one test, and so can overlap.
    void write_pixel(const SweepSite& site, const Color& color, Number step) const {
        // Both ways of storing reuse these.
        if (kernel_.output.type != SampleType::f32) {
            for (const Number sample : channels_of(color, kernel_.output)) {
                sample_code(sample, kernel_.output.type);
            }
        }
        const KernelRect& area = column_.area;
        const Vec2 first = Vec2{column_.left, step} + site.own.run;
        const Vec2 pixel = first + site.own.offset;
        const auto is_inside = [&](Number y) { return (y >= area.first.y) & (y < area.end.y); };
        only_if(
            sites_.has_halo(last_loop(), site.own) & (first.x >= area.first.x) &
                (first.x < area.end.x),
            [&] {
                if_else(
                    is_inside(first.y) & is_inside(first.y + (blocks_.pixels_per_invocation - 1)),
                    [&] { write_(pixel, color); },
                    [&] { only_if(is_inside(pixel.y), [&] { write_(pixel, color); }); });
            });
    }

    PassBuilder& builder_;
    const PassKernel& kernel_;
    const PassKernel::Blocks& blocks_;
    const SweepLayout& layout_;
    PixelEvaluator& pixels_;
    const PixelWriter& write_;
    const std::vector<std::optional<SharedRows>>& shared_;
    SweepColumn column_;
    SweepSites sites_;
    std::optional<ir::ArrayRef> saw_alpha_;  // The opaque version sets this word where it is wrong.

    // For each loop but the last.
    std::vector<LiveChannels> channels_;
    std::map<std::size_t, std::vector<Color>> latest_;  // What it has computed in this step.

    std::map<std::pair<std::size_t, std::size_t>, RegisterWindow> windows_;  // By reader and feed.
};

}  // namespace

void emit_group_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write) {
    ir::Program& program = builder.ir_builder().program();
    program.group_size = {static_cast<std::uint32_t>(kernel.blocks.invocations),
                          static_cast<std::uint32_t>(kernel.blocks.pixels_per_invocation), 1};
    program.min_resident_groups = static_cast<std::uint32_t>(kernel.sweep.resident_groups);

    std::vector<LiveChannels> general = find_live_channels(kernel, false);
    std::vector<LiveChannels> opaque =
        kernel.sweep.tries_opaque ? find_live_channels(kernel, true) : general;
    std::vector<std::size_t> samples(general.size());
    for (std::size_t loop = 0; loop < general.size(); ++loop) {
        samples[loop] = std::max(general[loop].sample_count(), opaque[loop].sample_count());
    }
    const SweepContext context{builder, kernel, pixels, write,
                               SharedRows::declare(builder, kernel, samples)};

    SweepColumn column = SweepColumn::locate(builder, kernel);
    if (kernel.sweep.tries_opaque) {
        column.top = GroupLoops(context, column, std::move(opaque)).emit_opaque();
        // If nothing is left, not even the warmup runs.
        column.bottom = select(column.top < column.bottom, column.bottom, -max_image_edge);
    }
    GroupLoops(context, column, std::move(general)).emit_general();
}

}  // namespace polyglaze::image::codegen
