#include "compiler/passes/vectorize/partition.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/passes/cost.hpp"
#include "compiler/passes/simplify/effects.hpp"
#include "compiler/passes/simplify/linear_form.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

constexpr std::uint64_t max_partitioned_instructions = 150;

/// Copies the body of a parallel loop without its edge tests, and appends the code that finds the
/// indices for which the copy is right. That code computes in 64 bits, where nothing wraps.
class Interior {
public:
    Interior(Emitter& emit, const Statement& loop)
        : emit_(emit),
          forms_(emit.program()),
          index_(emit.variable(Scalar::i32)),
          first_(widen(loop.operands[0])),
          end_(widen(loop.operands[1])) {
        copies_[loop.results[0]] = index_;
        body_ = copy(loop.body);
        Values replacements(emit.program().values.size());
        std::iota(replacements.begin(), replacements.end(), 0);
        for (const auto& [condition, truth] : assumed_) {
            replacements[condition] = truth;
        }
        replace_operands(body_, replacements);
    }

    bool lacks_tests() const { return lacks_tests_; }
    Value index() const { return index_; }
    Statements take_body() { return std::move(body_); }

    /// The bounds of the indices. They are 64 bits wide, and `first` may lie beyond `end`.
    Value first() const { return first_; }
    Value end() const { return end_; }

private:
    /// The loop's index, or its negative, plus an invariant offset.
    struct Position {
        bool rises = true;
        LinearForm offset;
    };

    Value widen(Value word) { return emit_.convert(Op::convert_signed, Scalar::i64, {word}); }
    Value wide(std::int64_t number) { return emit_.constant(Scalar::i64, number); }

    /// All values of the copy are newer than its index.
    bool is_invariant(Value value) const { return value < index_ || emit_.known(value); }

    std::optional<Position> position_of(Value value) const {
        LinearForm offset = forms_.of(value);
        const auto term = offset.terms.extract(index_);
        const auto is_fixed = [this](const auto& other) { return is_invariant(other.first); };
        if (!term || (term.mapped() != 1 && term.mapped() != ~0U) ||
            !std::ranges::all_of(offset.terms, is_fixed)) {
            return std::nullopt;
        }
        return Position{term.mapped() == 1, offset};
    }

    /// Narrows the interior to where the position lies from `least` to `most`.
    void require_between(const Position& position, Value least, Value most) {
        const Value offset = widen(forms_.emit_sum(emit_, position.offset));
        const auto index_at = [&](Value bound) {
            return emit_.compute(Op::isub,
                                 position.rises ? Values{bound, offset} : Values{offset, bound});
        };
        const Value last = index_at(position.rises ? most : least);
        first_ = emit_.compute(Op::smax, {first_, index_at(position.rises ? least : most)});
        end_ = emit_.compute(Op::smin, {end_, emit_.compute(Op::iadd, {last, wide(1)})});
        lacks_tests_ = true;
    }

    /// Narrows the interior to where `lesser + gap <= greater`, if one of them is a position and
    /// the other invariant. Returns whether that is so.
    bool require_order(Value lesser, Value greater, int gap) {
        using Limits = std::numeric_limits<std::int32_t>;
        if (const auto position = position_of(lesser); position && is_invariant(greater)) {
            const Value most = emit_.compute(Op::isub, {widen(greater), wide(gap)});
            require_between(*position, wide(Limits::min()), most);
            return true;
        }
        if (const auto position = position_of(greater); position && is_invariant(lesser)) {
            const Value least = emit_.compute(Op::iadd, {widen(lesser), wide(gap)});
            require_between(*position, least, wide(Limits::max()));
            return true;
        }
        return false;
    }

    /// If the statement clamps a position, returns that position, and requires the clamp to be
    /// idle.
    std::optional<Value> unclamped(Op op, const Values& operands) {
        if ((op != Op::smin && op != Op::smax) || emit_.type(operands[0]) != Scalar::i32) {
            return std::nullopt;
        }
        const bool is_bound_first = is_invariant(operands[0]);
        const Value bound = operands[is_bound_first ? 0 : 1];
        const Value position = operands[is_bound_first ? 1 : 0];
        const bool is_idle =
            op == Op::smin ? require_order(position, bound, 0) : require_order(bound, position, 0);
        return is_idle ? std::optional(position) : std::nullopt;
    }

    /// Requires of the comparisons in a condition what gives it that truth value.
    void assume(Value condition, bool truth) {
        const auto found = conditions_.find(condition);
        if (found == conditions_.end()) {
            return;
        }
        const Op op = found->second.op;
        const Values& operands = found->second.operands;
        if (op == Op::bit_xor && emit_.known(operands[1]) == 1) {
            assume(operands[0], !truth);
        } else if (op == (truth ? Op::bit_and : Op::bit_or)) {
            assume(operands[0], truth);
            assume(operands[1], truth);
        } else if (op == Op::sless && emit_.type(operands[0]) == Scalar::i32 &&
                   (truth ? require_order(operands[0], operands[1], 1)
                          : require_order(operands[1], operands[0], 0))) {
            assumed_[condition] = emit_.boolean(truth);
        }
        conditions_.erase(found);
    }

    std::uint32_t copy_label(std::uint32_t label) {
        if (!labels_.contains(label)) {
            labels_[label] = emit_.new_label();
        }
        return labels_[label];
    }

    Values copy_results(const Values& results) {
        Values copied;
        for (const Value result : results) {
            if (!copies_.contains(result)) {
                copies_[result] = emit_.variable(emit_.type(result));
            }
            copied.push_back(copies_[result]);
        }
        return copied;
    }

    /// Returns nothing for a clamp that is left out.
    std::optional<Statement> copy(const Statement& original) {
        Statement statement{original.kind, original.op, original.target};
        for (const Value operand : original.operands) {
            statement.operands.push_back(copies_.contains(operand) ? copies_[operand] : operand);
        }
        if (const std::optional<Value> position = unclamped(statement.op, statement.operands)) {
            copies_[original.results[0]] = *position;
            return std::nullopt;
        }
        if (has_label(original) || original.kind == Kind::jump) {
            statement.target = copy_label(original.target);
        }
        if (original.kind == Kind::branch && original.otherwise.empty() &&
            !Effects(original).stored.empty()) {
            assume(statement.operands[0], true);
        }
        statement.results = copy_results(original.results);
        statement.body = copy(original.body);
        statement.otherwise = copy(original.otherwise);
        forms_.note(statement);
        if (statement.kind == Kind::compute &&
            emit_.type(statement.results[0]) == Scalar::boolean) {
            conditions_[statement.results[0]] = statement;
        }
        return statement;
    }

    Statements copy(const Statements& originals) {
        Statements statements;
        for (const Statement& original : originals) {
            if (std::optional<Statement> statement = copy(original)) {
                statements.push_back(std::move(*statement));
            }
        }
        return statements;
    }

    Emitter& emit_;
    LinearForms forms_;
    Value index_;
    Value first_;
    Value end_;
    Statements body_;
    std::map<Value, Value> copies_;
    std::map<std::uint32_t, std::uint32_t> labels_;
    std::map<Value, Statement> conditions_;  // How the copy's booleans are computed.
    std::map<Value, Value> assumed_;         // The constant for each comparison that is left out.
    bool lacks_tests_ = false;
};

class Partitioner {
public:
    Partitioner(Program& program, std::uint32_t edge_lanes)
        : emit_(program), edge_lanes_(edge_lanes) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            if (statement.kind == Kind::parallel_loop) {
                add_parallel_loop(std::move(statement));
                continue;
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list)); });
        }
    }

private:
    void add_parallel_loop(Statement loop) {
        if (loop.target > 1 && !contains_loop(loop.body) &&
            instruction_count(loop.body) <= max_partitioned_instructions) {
            if (Interior interior(emit_, loop); interior.lacks_tests()) {
                add_parts(std::move(loop), interior);
                return;
            }
        }
        emit_.append(std::move(loop));
    }

    /// How far `to` lies beyond `from`, or 0, plus `extra`, rounded down to whole vectors.
    Value whole_vectors(Value from, Value to, std::uint32_t extra, std::uint32_t lanes) {
        const auto wide = [this](Bits number) { return emit_.constant(Scalar::i64, number); };
        const Value distance = emit_.compute(Op::isub, {emit_.compute(Op::smax, {to, from}), from});
        const Value padded = emit_.compute(Op::iadd, {distance, wide(extra)});
        return emit_.compute(Op::bit_and, {padded, wide(-Bits{lanes})});
    }

    /// Whether running an iteration twice changes nothing.
    bool is_idempotent(const Statement& loop) const {
        const Effects effects(loop);
        const std::vector<Array>& arrays = emit_.program().arrays;
        return std::ranges::none_of(effects.stored, [&](std::uint32_t stored) {
            const auto is_same_memory = [&](std::uint32_t loaded) {
                const Array& a = arrays[stored];
                const Array& b = arrays[loaded];
                return stored == loaded ||
                       (a.space == Space::buffer && b.space == Space::buffer && a.slot == b.slot);
            };
            return arrays[stored].sharing != Sharing::none ||
                   std::ranges::any_of(effects.loaded, is_same_memory);
        });
    }

    /// The interior starts after whole vectors of the edge. It ends after whole vectors too, unless
    /// its last vector can overlap the one before.
    void add_parts(Statement edges, Interior& interior) {
        const std::uint32_t lanes = edges.target;
        edges.target = std::min(lanes, edge_lanes_);
        const Value first = emit_.convert(Op::convert_signed, Scalar::i64, {edges.operands[0]});
        const Value end = emit_.convert(Op::convert_signed, Scalar::i64, {edges.operands[1]});
        const auto advanced = [&](Value from, Value count) {
            return emit_.compute(Op::smin, {emit_.compute(Op::iadd, {from, count}), end});
        };
        const Value start =
            advanced(first, whole_vectors(first, interior.first(), edges.target - 1, edges.target));
        Value stop = advanced(start, whole_vectors(start, interior.end(), 0, lanes));
        const bool may_overlap = is_idempotent(edges);
        if (may_overlap) {
            const Value has_vector = emit_.compute(Op::sless, {start, stop});
            stop = emit_.compute(Op::select, {has_vector, interior.end(), stop});
        }
        Values inner{emit_.convert(Op::convert_signed, Scalar::i32, {start}),
                     emit_.convert(Op::convert_signed, Scalar::i32, {stop})};
        if (may_overlap) {
            inner.push_back(emit_.compute(Op::isub, {inner[1], emit_.integer(lanes)}));
        }
        emit_.append({Kind::parallel_loop,
                      Op::copy,
                      lanes,
                      {interior.index()},
                      inner,
                      interior.take_body()});
        emit_.counted_loop(emit_.integer(0), emit_.integer(2), 1, [&](Value side) {
            const Value is_left = emit_.compute(Op::iequal, {side, emit_.integer(0)});
            edges.operands = {emit_.compute(Op::select, {is_left, edges.operands[0], inner[1]}),
                              emit_.compute(Op::select, {is_left, inner[0], edges.operands[1]})};
            emit_.append(std::move(edges));
        });
    }

    Emitter emit_;
    std::uint32_t edge_lanes_;
};

}  // namespace

void partition_loops(Program& program, std::uint32_t edge_lanes) {
    Partitioner partitioner(program, edge_lanes);
    partitioner.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
