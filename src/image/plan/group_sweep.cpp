#include "image/plan/group_sweep.hpp"

#include <algorithm>
#include <map>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

using Path = LoopLayout::Feed::Path;

/// What the edges from one loop to another ask for together.
struct Needs {
    Reach halo;
    bool keeps_width = true;
    bool keeps_height = true;
    bool is_read_row_by_row = false;
};

class Layouter {
public:
    Layouter(const Sweep& sweep, const GraphShape& shape, const BlockShape& block)
        : block_(block), needs_(sweep.size()), layout_(sweep.size()) {
        for (std::size_t loop = 0; loop < sweep.size(); ++loop) {
            for (const auto& [edge, producer] : sweep[loop].reads) {
                Needs& needs = needs_[loop][producer];
                needs.halo = widest(needs.halo, shape.edges[edge].halo);
                needs.keeps_width &= shape.edges[edge].keeps_width;
                needs.keeps_height &= shape.edges[edge].keeps_height;
                needs.is_read_row_by_row |= shape.edges[edge].is_read_row_by_row;
            }
        }
    }

    SweepLayout run() {
        choose_directions_and_leads();
        if (layout_.back().runs_across) {
            needs_.push_back({{layout_.size() - 1, {}}});
            layout_.emplace_back();
        }
        for (std::size_t loop = 0; loop < layout_.size(); ++loop) {
            for (const auto& [producer, needs] : needs_[loop]) {
                add_feed(layout_[loop], producer, needs);
            }
        }
        choose_overlays();
        return std::move(layout_);
    }

private:
    /// A loop that is read sideways must repeat the image's edge in the columns beyond it. Only an
    /// invocation with a single column can do that, by moving its run into the image.
    void choose_directions_and_leads() {
        std::vector<bool> is_read_sideways(layout_.size());
        for (std::size_t loop = layout_.size(); loop-- > 0;) {
            Reach halo;
            bool has_long_row_loops = false;
            for (const auto& [producer, needs] : needs_[loop]) {
                halo = widest(halo, needs.halo);
                has_long_row_loops |= needs.is_read_row_by_row &&
                                      needs.halo.x > heuristics::max_fully_unrolled_square_halo;
                is_read_sideways[producer] = is_read_sideways[producer] || needs.halo.x > 0;
                std::int64_t& lead = layout_[producer].lead;
                lead = std::max(lead, layout_[loop].lead + needs.halo.y);
            }
            const bool shares_along_rows = (halo.x > 0 && halo.y == 0) || has_long_row_loops;
            layout_[loop].runs_across = shares_along_rows && !is_read_sideways[loop];
        }
    }

    Path path_for(const LoopLayout& reader, const LoopLayout& producer, const Needs& needs,
                  std::int64_t history) const {
        const bool has_whole_column = block_.pixels_per_invocation == block_.size.height;
        if (!has_whole_column || reader.runs_across || needs.halo.x > 0 ||
            history > block_.max_window_rows) {
            return Path::shared;
        }
        return !producer.runs_across && needs.keeps_width ? Path::own_window : Path::shared_window;
    }

    void add_feed(LoopLayout& reader, std::size_t loop, const Needs& needs) {
        LoopLayout& producer = layout_[loop];
        const std::int64_t history = producer.lead - reader.lead + needs.halo.y;
        const Path path = path_for(reader, producer, needs, history);
        reader.feeds.push_back({static_cast<std::uint32_t>(loop), path, history});
        reader.phase = std::max(reader.phase, producer.phase + (path == Path::own_window ? 0 : 1));
        reader.repeats_edge_rows &=
            producer.repeats_edge_rows && needs.halo.y == 0 && needs.keeps_height;
        if (path != Path::own_window) {
            const std::int64_t rows = block_.size.height + (path == Path::shared ? history : 0);
            producer.shared_rows = std::max(producer.shared_rows, rows);
        }
        if (needs_[loop].empty()) {
            producer.margin = std::max(producer.margin, needs.halo.x);
            return;
        }
        // Runs along a row must divide what is left between the insets.
        const std::int64_t unit =
            reader.runs_across ? divide_up(block_.pixels_per_invocation, 2) : 1;
        reader.inset =
            std::max(reader.inset, divide_up(producer.inset + needs.halo.x, unit) * unit);
    }

    void choose_overlays() {
        for (LoopLayout& loop : layout_) {
            loop.is_overlaid = block_.overlays_buffers && loop.shared_rows == block_.size.height;
            for (const LoopLayout::Feed& feed : loop.feeds) {
                LoopLayout& producer = layout_[feed.loop];
                producer.is_overlaid &=
                    feed.path == Path::own_window || loop.phase == producer.phase + 1;
            }
        }
    }

    const BlockShape& block_;
    std::vector<std::map<std::size_t, Needs>> needs_;  // By reader, and then by producer.
    SweepLayout layout_;
};

}  // namespace

SweepLayout lay_out(const Sweep& sweep, const GraphShape& shape, const BlockShape& block) {
    return Layouter(sweep, shape, block).run();
}

bool is_feasible(const SweepLayout& layout, const BlockShape& block) {
    return block.size.pixels() == block.invocations * block.pixels_per_invocation &&
           written_width(layout, block) > 0 &&
           2 * std::ranges::max(layout, {}, &LoopLayout::margin).margin <= block.size.width;
}

std::int64_t written_width(const SweepLayout& layout, const BlockShape& block) {
    return block.size.width - 2 * layout.back().inset;
}

std::uint64_t shared_bytes(const Sweep& sweep, const SweepLayout& layout, const BlockShape& block) {
    std::int64_t lasting = 0;
    std::vector<std::int64_t> overlaid(layout.back().phase + 1);  // By phase.
    for (std::size_t index = 0; index < sweep.size(); ++index) {
        const LoopLayout& loop = layout[index];
        (loop.is_overlaid ? overlaid[loop.phase] : lasting) +=
            sweep[index].outputs * loop.shared_rows * loop.stride(block.size.width);
    }
    return static_cast<std::uint64_t>((lasting + std::ranges::max(overlaid)) * bytes_per_cell);
}

std::int64_t window_registers(const Sweep& sweep, const SweepLayout& layout) {
    std::int64_t rows = 0;
    for (const LoopLayout& loop : layout) {
        for (const LoopLayout::Feed& feed : loop.feeds) {
            rows += feed.path == Path::shared ? 0 : feed.history * sweep[feed.loop].outputs;
        }
    }
    return 4 * rows;
}

std::int64_t warmup_rows(const Sweep& sweep, const SweepLayout& layout, const Graph& graph) {
    // For each loop, how many rows above the column it must compute.
    base::SmallVector<std::int64_t, heuristics::max_loops_of_sweep> above(sweep.size());
    std::int64_t rows = 0;
    for (std::size_t loop = sweep.size(); loop-- > 0;) {
        rows = std::max(rows, above[loop] + layout[loop].lead);
        for (const auto& [edge, producer] : sweep[loop].reads) {
            const std::int64_t reach = graph.edges[edge].footprint.reach.y;
            above[producer] = std::max(above[producer], above[loop] + reach);
        }
    }
    return rows;
}

}  // namespace polyglaze::image
