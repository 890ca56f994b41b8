#include "image/codegen/row_loops.hpp"

#include <algorithm>
#include <map>

#include "image/codegen/mapped_reads.hpp"
#include "image/codegen/row_ring.hpp"

namespace polyglaze::image::codegen {
namespace {

using Edge = PassKernel::Edge;

/// A weighted mean of ones can miss 1 by this much, through rounding.
constexpr double alpha_rounding = 0x1p-19;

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
            next.set(select(is_opaque, step + 1, step));
            return (!is_opaque) | (step + 1 >= column_.end.y);
        });
        return max(next.get(), column_.first.y);
    }

private:
    std::size_t last_loop() const { return loops_.size() - 1; }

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
    }

    /// Takes steps until a leader has computed all its rows above `end`.
    void advance(std::size_t leader, Number end) {
        ir::Variable& next = next_steps_.at(leader);
        const Number first = next.get();
        for_range(first, end, 1, [&](Number step) { take_step(leader, step); });
        next.set(max(first, end));
    }

    /// A step is numbered by the leader's row.
    void take_step(std::size_t leader, Number step) {
        const bool is_alone = std::ranges::count(loops_, leader, &PassKernel::RowLoop::leader) == 1;
        for (std::size_t loop = 0; loop <= leader; ++loop) {
            if (loops_[loop].leader != leader) {
                continue;
            }
            const Number y = step + lead_of(loop);
            const KernelRect& area = area_of(loop);
            if (is_alone) {
                compute_row(loop, y);
            } else {
                only_if((y >= area.first.y) & (y < area.end.y), [&] { compute_row(loop, y); });
            }
        }
    }

    /// For each edge that a loop reads, by `Edge::number`, the rows that it may read.
    using RowsByEdge = std::map<std::uint32_t, RowRing::HeldRows>;

    /// Also computes the missing rows behind each map.
    RowsByEdge provide_rows(std::size_t loop, Number y) {
        RowsByEdge rows_by_edge;
        for (const Edge& edge : loops_[loop].reads) {
            const std::size_t producer = edge.line_buffer.value();
            const Number anchor = anchor_of(builder_, edge, {y.literal(0), y}).y;
            const Number reach = reach_of(edge).y;
            const RowRing::HeldRows rows =
                rings_.at(producer).held_rows(anchor - reach, anchor + reach);
            if (loops_[producer].leader == producer) {
                advance(producer, rows.last + 1);
            }
            rows_by_edge.emplace(edge.number, rows);
        }
        return rows_by_edge;
    }

    void compute_row(std::size_t loop, Number y) {
        const RowsByEdge rows_by_edge = provide_rows(loop, y);
        const KernelRect& area = area_of(loop);
        if (loop == last_loop()) {
            parallel_for(area.first.x, area.end.x, [&](Number x) {
                const Color color = compute_pixel(loop, {x, y}, rows_by_edge).front();
                only_if(x < area.end.x, [&] { write_({x, y}, color); });
            });
            return;
        }
        RowRing& ring = rings_.at(loop);
        const Number origin = ring.origin_of(y);
        const std::vector<PassKernel::Producer>& outputs = loops_[loop].outputs;
        parallel_for(area.first.x, area.end.x, [&](Number x) {
            const std::vector<Color> colors = compute_pixel(loop, {x, y}, rows_by_edge);
            for (std::size_t index = 0; index < outputs.size(); ++index) {
                const bool has_alpha = !saw_alpha_ && !kernel_.is_opaque(outputs[index]);
                ring.store(outputs[index], origin + x, colors[index], has_alpha);
            }
        });
        if (loops_[loop].is_padded) {
            ring.pad(y);
        }
    }

    /// Each vector goes through several rows before the next vector starts, in the order that
    /// takes it forward along the input's rows. One fetch then serves several rows.
    void compute_rows_together(int direction) {
        for_range(column_.first.y, column_.end.y, rows_at_once, [&](Number top) {
            const Number bottom = min(top + rows_at_once, column_.end.y);
            parallel_for(column_.first.x, column_.end.x, [&](Number x) {
                for_range(top, bottom, 1, [&](Number row) {
                    const Vec2 pixel{x, direction > 0 ? row : top + bottom - 1 - row};
                    const Color color = compute_pixel(last_loop(), pixel, {}).front();
                    only_if(x < column_.end.x, [&] { write_(pixel, color); });
                });
            });
        });
    }

    /// Gives a color for each of the loop's outputs. In the overshoot of a row, stages are told the
    /// row's last position.
    std::vector<Color> compute_pixel(std::size_t loop, const Vec2& cell,
                                     const RowsByEdge& rows_by_edge) {
        const Position position{{min(cell.x, area_of(loop).end.x - 1), cell.y}, cell};
        ir::Variable is_opaque(builder_.boolean(true));
        const auto read = [&](const Edge& edge, const Vec2& wanted) {
            return read_ring(edge, position, wanted, rows_by_edge.at(edge.number));
        };
        const auto finish = [&](PassKernel::Producer producer, Color color) {
            return finish_color(producer, std::move(color), is_opaque);
        };
        std::vector<Color> colors =
            pixels_.evaluate_all(loops_[loop].outputs, position, {read, finish});
        if (saw_alpha_) {
            only_if(!is_opaque.get(),
                    [&] { saw_alpha_->store(builder_.integer(0), {builder_.integer(1)}); });
        }
        return colors;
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

    Color read_ring(const Edge& edge, const Position& position, const Vec2& wanted,
                    const RowRing::HeldRows& rows) const {
        // The ring would clamp to the reach too, but unrolling looks for loops that use the
        // reach.
        const Number reach = reach_of(edge).y;
        const Number own = position.pixel.y;
        const bool may_unroll =
            !kernel_.unrolled_reaches.empty() && edge.access == Edge::Access::nearby;
        const Number row = may_unroll ? own + clamp(wanted.y - own, -reach, reach) : wanted.y;
        const Number y = edge.has_reach[1] ? row : rows.first;
        const Number x = column_read(edge, position, wanted.x);
        Color color = rings_.at(edge.line_buffer.value()).load(edge.from, rows, y, x);
        if (color.size() == alpha_channel) {
            color.push_back(ir::arithmetic_fence(builder_.real(1)));
        }
        return color;
    }

    /// Fences keep the arithmetic of each node apart, so that it rounds alike under any schedule,
    /// and in both versions.
    Color finish_color(PassKernel::Producer producer, Color color, ir::Variable& is_opaque) const {
        Number& alpha = color[alpha_channel];
        const PassKernel::Node* node = kernel_.node_of(producer);
        if (node != nullptr && node->averages_alpha) {
            alpha = select(abs(ir::arithmetic_fence(alpha) - 1) <= alpha_rounding, 1, alpha);
        }
        if (saw_alpha_ && !kernel_.is_opaque(producer)) {
            is_opaque.set(is_opaque.get() & alpha.equals(1));
            alpha = builder_.real(1);
        }
        std::ranges::transform(color, color.begin(), ir::arithmetic_fence);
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
