#include "image/codegen/row_loops.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "image/codegen/mapped_reads.hpp"
#include "image/codegen/row_ring.hpp"

namespace polyglaze::image::codegen {
namespace {

using Edge = PassKernel::Edge;

KernelRect joined(const KernelRect& a, const KernelRect& b) {
    return {{min(a.first.x, b.first.x), min(a.first.y, b.first.y)},
            {max(a.end.x, b.end.x), max(a.end.y, b.end.y)}};
}

/// The rows that a pass which turns its input computes together.
constexpr int rows_at_once = 16;

/// 1 or -1 if going down in the result goes right or left in an input, as after a quarter turn.
int walk_along_rows(const PassKernel& kernel) {
    for (const PassKernel::Node& node : kernel.nodes) {
        for (const Edge& edge : node.edges) {
            if (edge.steps[0][1] != 0) {
                return edge.steps[0][1];
            }
        }
    }
    return 0;
}

/// What a loop has computed at one position.
struct Pixel {
    Position position;
    std::vector<Color> colors;  ///< For each of the loop's outputs.
};

/// One version of the sweep.
class RowLoops {
public:
    /// If `saw_alpha` is given, this is the opaque version, and sets that word where it is wrong.
    RowLoops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
             const PixelWriter& write, const KernelRect& column,
             std::optional<ir::ArrayRef> saw_alpha)
        : builder_(builder),
          kernel_(kernel),
          loops_(kernel.sweep.loops),
          pixels_(pixels),
          write_(write),
          column_(column),
          saw_alpha_(saw_alpha) {
        declare_rings();
        declare_steps();
    }

    /// Returns the first row of the column that is still to be computed.
    Number emit() {
        if (!saw_alpha_ && loops_.size() == 1 && walk_along_rows(kernel_) != 0) {
            compute_rows_together(walk_along_rows(kernel_));
            return column_.end.y;
        }
        if (!saw_alpha_) {
            advance(last_loop(), column_.end.y);
            return column_.end.y;
        }
        ir::Variable& next = next_steps_.at(last_loop());
        saw_alpha_->store(builder_.integer(0), {builder_.integer(0)});
        repeat_until(builder_.ir_builder(), [&] {
            const Number step = next.get();
            take_step(last_loop(), step);
            const Number is_opaque = (*saw_alpha_)[0].equals(0);
            const Number following = step + rows_per_step(last_loop());
            next.set(select(is_opaque, following, step));
            return (!is_opaque) | (following >= column_.end.y);
        });
        return max(next.get(), column_.first.y);
    }

private:
    std::size_t last_loop() const { return loops_.size() - 1; }

    std::int64_t rows_per_step(std::size_t leader) const {
        return leader == last_loop() ? kernel_.sweep.rows_per_step : 1;
    }

    const KernelRect& area_of(std::size_t loop) const {
        return loop == last_loop() ? column_ : rings_.at(loop).computed();
    }

    Number lead_of(std::size_t loop) const {
        return loops_[loop].leader == loop ? builder_.integer(0) : rings_.at(loop).lead();
    }

    Vec2 reach_of(const Edge& edge) const {
        const auto along = [&](std::size_t axis) {
            return edge.has_reach.at(axis) ? builder_.integer_pair(edge.reach, "reach")[axis]
                                           : builder_.integer(0);
        };
        return {along(0), along(1)};
    }

    /// All that an edge may read for these pixels of its consumer.
    KernelRect footprint_of(const Edge& edge, const KernelRect& area) const {
        const Vec2 a = anchor_of(builder_, edge, area.first);
        const Vec2 b = anchor_of(builder_, edge, {area.end.x - 1, area.end.y - 1});
        const Vec2 reach = reach_of(edge);
        // A map keeps the order of rows, but may reverse the columns.
        const bool may_mirror = edge.scales(0);
        const Vec2 first{may_mirror ? min(a.x, b.x) : a.x, a.y};
        const Vec2 end{(may_mirror ? max(a.x, b.x) : b.x) + 1, b.y + 1};
        return {first - reach, end + reach};
    }

    /// Bounds inference, from the column toward the inputs.
    void declare_rings() {
        std::vector<std::optional<KernelRect>> needed(loops_.size());
        for (std::size_t loop = loops_.size(); loop-- > 0;) {
            if (loop != last_loop()) {
                rings_.try_emplace(loop, builder_, loops_[loop], needed[loop].value());
            }
            for (const Edge& edge : loops_[loop].reads) {
                std::optional<KernelRect>& known = needed[edge.line_buffer.value()];
                const KernelRect read = footprint_of(edge, area_of(loop));
                known = known ? joined(*known, read) : read;
            }
        }
    }

    /// A leader starts at the step in which one of its loops computes its first row.
    void declare_steps() {
        for (std::size_t loop = loops_.size(); loop-- > 0;) {
            const Number start = area_of(loop).first.y - lead_of(loop);
            const auto [entry, is_new] = next_steps_.try_emplace(loops_[loop].leader, start);
            if (!is_new) {
                entry->second.set(min(entry->second.get(), start));
            }
        }
        // A step must start at the column's first row.
        ir::Variable& next = next_steps_.at(last_loop());
        next.set(column_.first.y + ((next.get() - column_.first.y) & -rows_per_step(last_loop())));
    }

    /// Takes steps until a leader has computed all its rows above `end`.
    void advance(std::size_t leader, Number end) {
        ir::Variable& next = next_steps_.at(leader);
        const Number first = next.get();
        for_range(first, end, rows_per_step(leader), [&](Number step) { take_step(leader, step); });
        next.set(max(first, end));
    }

    /// Whether a loop computes all rows of a step together, so that they share their taps.
    bool joins_rows(std::size_t loop) const {
        const std::vector<Edge>& reads = loops_[loop].reads;
        const auto is_vertical = [](const Edge& edge) { return edge.has_reach[1]; };
        const auto rules_it_out = [](const Edge& edge) {
            return edge.has_reach[0] || edge.access == Edge::Access::mapped;
        };
        return rows_per_step(loops_[loop].leader) > 1 && std::ranges::any_of(reads, is_vertical) &&
               std::ranges::none_of(reads, rules_it_out);
    }

    /// A step is numbered by the leader's first row in it.
    void take_step(std::size_t leader, Number step) {
        std::vector<std::size_t> waiting;
        for (std::size_t loop = 0; loop <= leader; ++loop) {
            if (loops_[loop].leader == leader && joins_rows(loop)) {
                run_row_by_row(std::exchange(waiting, {}), step);
                run_if_needed(loop, step, rows_per_step(leader));
            } else if (loops_[loop].leader == leader) {
                waiting.push_back(loop);
            }
        }
        run_row_by_row(waiting, step);
    }

    /// Each row passes through all these loops while it is in the first-level cache.
    void run_row_by_row(const std::vector<std::size_t>& loops, Number step) {
        const auto run_all = [&](Number row) {
            for (const std::size_t loop : loops) {
                run_if_needed(loop, row, 1);
            }
        };
        const std::int64_t rows = loops.empty() ? 1 : rows_per_step(loops_[loops[0]].leader);
        if (rows == 1) {
            run_all(step);
        } else {
            for_range(step, step + rows, 1, run_all);
        }
    }

    void run_if_needed(std::size_t loop, Number step, std::int64_t rows) {
        const Number y = step + lead_of(loop);
        const KernelRect& area = area_of(loop);
        if (loops_.size() == 1 && rows_per_step(loop) == 1) {
            compute_rows(loop, y, rows);
        } else {
            only_if((y + rows > area.first.y) & (y < area.end.y),
                    [&] { compute_rows(loop, y, rows); });
        }
    }

    /// For each edge that a loop reads, by `Edge::number`, the rows that it may read.
    using RowsByEdge = std::map<std::uint32_t, RowRing::HeldRows>;

    /// Also computes the missing rows behind each map.
    RowsByEdge provide_rows(std::size_t loop, Number y, std::int64_t count) {
        RowsByEdge rows_by_edge;
        for (const Edge& edge : loops_[loop].reads) {
            const std::size_t producer = edge.line_buffer.value();
            const Number anchor = anchor_of(builder_, edge, {y.literal(0), y}).y;
            const Number reach = reach_of(edge).y;
            const RowRing::HeldRows rows =
                rings_.at(producer).held_rows(anchor - reach, anchor + reach + (count - 1));
            if (loops_[producer].leader == producer) {
                advance(producer, rows.last + 1);
            }
            rows_by_edge.emplace(edge.number, rows);
        }
        return rows_by_edge;
    }

    /// Of several rows, the first or the last may lie outside the loop's area.
    void compute_rows(std::size_t loop, Number top, std::int64_t count) {
        const RowsByEdge rows_by_edge = provide_rows(loop, top, count);
        const KernelRect& area = area_of(loop);
        parallel_for(area.first.x, area.end.x, [&](Number x) {
            std::vector<Position> positions;
            for (std::int64_t row = 0; row < count; ++row) {
                const Number y = top + row;
                const Number seen = count == 1 ? y : clamp(y, area.first.y, area.end.y - 1);
                positions.push_back({{min(x, area.end.x - 1), seen}, {x, y}});
            }
            compute_pixels(loop, positions, rows_by_edge);
        });
        if (loop == last_loop() || !loops_[loop].is_padded) {
            return;
        }
        for_range(top, top + count, 1, [&](Number y) { rings_.at(loop).pad(y); });
    }

    /// A row below the column goes to the place of the last one, which then overwrites it.
    void write_output(const std::vector<Pixel>& pixels) const {
        const Number x = pixels[0].position.unclamped.x;
        only_if(x < column_.end.x, [&] {
            for (const auto& [position, colors] : std::views::reverse(pixels)) {
                write_({x, position.pixel.y}, colors.front());
            }
        });
    }

    void fill_ring(std::size_t loop, const std::vector<Pixel>& pixels) {
        RowRing& ring = rings_.at(loop);
        const std::vector<PassKernel::Producer>& outputs = loops_[loop].outputs;
        for (const auto& [position, colors] : pixels) {
            const Number cell = ring.origin_of(position.unclamped.y) + position.unclamped.x;
            for (std::size_t index = 0; index < outputs.size(); ++index) {
                const bool has_alpha = !saw_alpha_ && !kernel_.is_opaque(outputs[index]);
                ring.store(outputs[index], cell, colors[index], has_alpha);
            }
        }
    }

    /// Each vector goes through several rows before the next vector starts, in the order that
    /// takes it forward along the input's rows. One fetch then serves several rows.
    void compute_rows_together(int direction) {
        for_range(column_.first.y, column_.end.y, rows_at_once, [&](Number top) {
            const Number bottom = min(top + rows_at_once, column_.end.y);
            parallel_for(column_.first.x, column_.end.x, [&](Number x) {
                for_range(top, bottom, 1, [&](Number row) {
                    const Number y = direction > 0 ? row : top + bottom - 1 - row;
                    const Position position{{min(x, column_.end.x - 1), y}, {x, y}};
                    compute_pixels(last_loop(), {position}, {});
                });
            });
        });
    }

    /// Computes and stores pixels that lie above each other. Outside the loop's area, stages are
    /// told the nearest position inside.
    void compute_pixels(std::size_t loop, const std::vector<Position>& positions,
                        const RowsByEdge& rows_by_edge) {
        ir::Variable is_opaque(builder_.boolean(true));
        const auto finish = [&](PassKernel::Producer producer, Color color) {
            return finish_color(producer, std::move(color), is_opaque);
        };
        std::vector<Pixel> pixels;
        for (const Position& position : positions) {
            const auto read = [&](const Edge& edge, const Vec2& wanted) {
                const Vec2 cell{column_read(edge, position, wanted.x),
                                row_read(edge, position, positions[0].unclamped.y, wanted.y)};
                return read_ring(edge, cell, rows_by_edge.at(edge.number));
            };
            pixels.push_back(
                {position, pixels_.evaluate_loop(loops_[loop], position, {read, finish})});
        }
        loop == last_loop() ? write_output(pixels) : fill_ring(loop, pixels);
        // LLVM would move the arithmetic below an earlier branch, and spill the loads above it.
        if (saw_alpha_) {
            only_if(!is_opaque.get(),
                    [&] { saw_alpha_->store(builder_.integer(0), {builder_.integer(1)}); });
        }
    }

    /// The column of a read, clamped to the reach.
    Number column_read(const Edge& edge, const Position& position, Number wanted) const {
        const Number reach = reach_of(edge).x;
        if (edge.scales(0)) {
            const KernelRect& held = rings_.at(edge.line_buffer.value()).computed();
            const auto nearest = [&](Number x) { return clamp(x, held.first.x, held.end.x - 1); };
            const Number anchor = anchor_of(builder_, edge, position.pixel).x;
            return clamp(wanted, nearest(anchor - reach), nearest(anchor + reach));
        }
        if (!edge.has_reach[0]) {
            return position.unclamped.x;
        }
        // An edge that has a reach has one of at least 1.
        const Number offset = wanted - position.pixel.x;
        const std::optional<ir::Bits> known = builder_.ir_builder().known(offset.value());
        const bool is_adjacent = known && std::abs(ir::signed_of(ir::Scalar::i32, *known)) <= 1;
        return position.unclamped.x + (is_adjacent ? offset : clamp(offset, -reach, reach));
    }

    /// The row of a read. The ring clamps it to the held rows, which for a single row are its
    /// reach.
    Number row_read(const Edge& edge, const Position& position, Number top, Number wanted) const {
        if (edge.access == Edge::Access::mapped) {
            return wanted;
        }
        if (!edge.has_reach[1]) {
            return position.unclamped.y;
        }
        if (edge.has_reach[0] ||
            (kernel_.unrolled_reaches.empty() && kernel_.sweep.rows_per_step == 1)) {
            return wanted;
        }
        // Unrolling finds its loops by their use of the reach. It then leaves `top` plus a
        // constant, which shows the loads that rows have in common.
        const Number reach = reach_of(edge).y;
        return top +
               ((position.unclamped.y - top) + clamp(wanted - position.pixel.y, -reach, reach));
    }

    Color read_ring(const Edge& edge, const Vec2& cell, const RowRing::HeldRows& rows) const {
        Color color = rings_.at(edge.line_buffer.value()).load(edge.from, rows, cell.y, cell.x);
        if (color.size() == alpha_channel) {
            color.push_back(builder_.real(1));
        }
        return color;
    }

    /// The version for opaque pixels takes each alpha to be 1, and notes whether it was.
    Color finish_color(PassKernel::Producer producer, Color color, ir::Variable& is_opaque) const {
        Number& alpha = color[alpha_channel];
        if (saw_alpha_ && !kernel_.is_opaque(producer)) {
            is_opaque.set(is_opaque.get() & alpha.equals(1));
            alpha = builder_.real(1);
        }
        return color;
    }

    PassBuilder& builder_;
    const PassKernel& kernel_;
    const std::vector<PassKernel::RowLoop>& loops_;
    PixelEvaluator& pixels_;
    const PixelWriter& write_;
    KernelRect column_;
    std::optional<ir::ArrayRef> saw_alpha_;
    std::map<std::size_t, RowRing> rings_;            // For each loop but the last.
    std::map<std::size_t, ir::Variable> next_steps_;  // For each leader.
};

}  // namespace

void emit_row_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                    const PixelWriter& write) {
    KernelRect column = builder.part_of_group(kernel.sweep.area, kernel.sweep.column_size);
    if (kernel.sweep.tries_opaque) {
        const ir::ArrayRef saw_alpha = builder.shared_array(ir::Scalar::i32, 1, "saw_alpha");
        column.first.y = RowLoops(builder, kernel, pixels, write, column, saw_alpha).emit();
    }
    only_if(column.first.y < column.end.y,
            [&] { RowLoops(builder, kernel, pixels, write, column, std::nullopt).emit(); });
}

}  // namespace polyglaze::image::codegen
