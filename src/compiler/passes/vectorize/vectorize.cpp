#include "compiler/passes/vectorize/vectorize.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "compiler/ir/uniformity.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/simplify/effects.hpp"
#include "compiler/passes/vectorize/cross_lane.hpp"
#include "compiler/passes/vectorize/vector_operations.hpp"

// This file turns control flow into masks. One variable holds the mask of the active lanes. A lane
// that takes a jump without the others becomes inactive, and waits at the end of the jump's target.
// No code ever runs with all lanes inactive, since a loop on scalars might then never end.

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;
using Labels = std::set<std::uint32_t>;

bool is_one_vector(const Program& program, std::uint32_t width) {
    return program.group_size == std::array<std::uint32_t, 3>{width, 1, 1};
}

/// Whether an iteration of a parallel loop does little but move a pixel.
bool only_moves_pixel(const Statements& iteration) {
    std::size_t loads = 0;
    for_each_statement(
        iteration, [&](const Statement& statement, bool) { loads += is_load(statement) ? 1 : 0; });
    return loads <= max_run_length && !contains_loop(iteration);
}

/// Vectorizes the statements of one invocation or iteration, and appends them to `result`.
class Vectorizer {
public:
    Vectorizer(const ScalarProgram& scalar, Program& result, Emitter& emit,
               const Statements& statements, std::uint32_t lanes)
        : program_(scalar.program),
          uniformity_(scalar.uniformity),
          result_(result),
          emit_(emit),
          statements_(statements),
          lanes_(lanes),
          memory_(emit, scalar.forms, lanes,
                  !uniformity_.spans_invocations() && only_moves_pixel(statements)),
          operations_(scalar, emit, memory_, active_) {}

    /// The lanes of a parallel loop's index count up from the scalar `first`.
    void set_index(Value index, Value first) {
        result_.values[index].lanes = lanes_;
        emit_.set(index, Op::copy, {memory_.counting_from(first)});
        memory_.track_counter(index, first);
        index_ = {index, first};
    }

    void vectorize() {
        Effects effects;
        for (const Statement& statement : statements_) {
            effects.add(statement);
        }
        declare_vectors(effects.set);
        widen_local_arrays(effects.loaded);
        widen_local_arrays(effects.stored);
        emit_.set(active_, Op::copy, {emit_.boolean(true)});
        add(statements_);
    }

private:
    /// A lane that was never active would hold garbage in a blended value, and might load from it
    /// as an index. So such words start at 0, which is always in range.
    void declare_vectors(const std::set<Value>& values) {
        for (const Value value : values) {
            result_.values[value].lanes = uniformity_.varies(value) ? lanes_ : 1;
            if (uniformity_.is_blended(value) && emit_.type(value) == Scalar::i32) {
                emit_.set(value, Op::copy, {emit_.integer(0)});
            }
        }
    }

    void widen_local_arrays(const std::set<std::uint32_t>& arrays) {
        for (const std::uint32_t index : arrays) {
            if (Array& array = result_.arrays[index]; array.space == Space::local) {
                array.length = std::max(array.length, program_.arrays[index].length * lanes_);
            }
        }
    }

    /// Like the other `add` functions, it returns the labels outside the statements at which lanes
    /// may now be waiting.
    Labels add(const Statements& statements) {
        Labels all;
        for (std::span rest(statements); !rest.empty(); rest = rest.subspan(1)) {
            const Labels awaited = add_first(rest);
            if (!awaited.empty()) {
                leave_if_none_is_active();
            }
            all.insert(awaited.begin(), awaited.end());
        }
        return all;
    }

    Labels add_first(std::span<const Statement> rest) {
        const Statement& statement = rest.front();
        switch (statement.kind) {
            case Kind::branch: return add_branch(statement);
            case Kind::block: return add_block(statement.target, statement.body);
            case Kind::loop: return add_loop(statement);
            case Kind::jump: return add_jump(statement);
            case Kind::compute: operations_.add_computation(statement); break;
            case Kind::load:
            case Kind::store:
            case Kind::atomic: add_access(rest); break;
            case Kind::subgroup:
                set_results(statement, cross_lane_.add_subgroup_statement(statement));
                break;
            default: add_barrier_or_fence(statement);
        }
        return {};
    }

    void add_access(std::span<const Statement> rest) {
        const Statement& access = rest.front();
        const auto varies = [this](Value value) { return uniformity_.varies(value); };
        const bool is_coherent = program_.arrays[access.target].sharing == Sharing::coherent;
        if (access.kind == Kind::atomic ||
            (is_coherent && std::ranges::any_of(access.operands, varies))) {
            set_results(access, cross_lane_.add_lane_by_lane(access));
        } else {
            operations_.add_access(rest, current_mask());
        }
    }

    void set_results(const Statement& statement, const Values& values) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            operations_.add_computation(
                {Kind::compute, Op::copy, 0, {statement.results[i]}, {values[i]}});
        }
    }

    /// The lanes of one vector run in lockstep, and need no synchronization among themselves.
    void add_barrier_or_fence(const Statement& statement) {
        const bool fences_buffers = statement.kind == Kind::fence && statement.target != 0;
        if (uniformity_.spans_invocations() &&
            (fences_buffers || !is_one_vector(program_, lanes_))) {
            emit_.append(statement);
        }
    }

    Statements nested(const Statements& statements, Labels& awaited) {
        return emit_.nested([&] { awaited.merge(add(statements)); });
    }

    /// A block in which some lanes may be inactive. It is left as soon as all of them are.
    Statement masked_block(std::uint32_t label, const Statements& statements, Labels& awaited) {
        masked_blocks_.push_back(label);
        Statement block{.kind = Kind::block, .target = label, .body = nested(statements, awaited)};
        masked_blocks_.pop_back();
        return block;
    }

    void leave_if_none_is_active() {
        emit_.branch(emit_.logical_not(emit_.any(active_)),
                     {{.kind = Kind::jump, .target = masked_blocks_.back()}});
    }

    VectorMemory::Mask current_mask() {
        if (guard_) {
            return *guard_;
        }
        const Value truth = emit_.boolean(true);
        return masked_blocks_.empty() ? VectorMemory::Mask{truth, truth}
                                      : VectorMemory::Mask{active_, emit_.all(active_)};
    }

    /// If the branch is an outermost `if (index < end)` around straight code, returns that `end`.
    std::optional<Value> guarded_end(const Statement& branch) const {
        const Statement* const test = uniformity_.def_use().definition(branch.operands[0]);
        const auto is_straight = [](const Statement& statement) {
            return statement.kind == Kind::compute || is_access(statement);
        };
        const bool guards = index_ && test != nullptr && test->op == Op::sless &&
                            test->operands[0] == index_->vector &&
                            !uniformity_.varies(test->operands[1]) && masked_blocks_.empty() &&
                            branch.otherwise.empty() &&
                            std::ranges::all_of(branch.body, is_straight);
        return guards ? std::optional(test->operands[1]) : std::nullopt;
    }

    /// The first and the last lane tell whether any or all pass the test, which saves the mask.
    void add_guard(const Statement& branch, Value end) {
        const Value last = emit_.compute(Op::iadd, {index_->first, emit_.integer(lanes_ - 1)});
        guard_ = {branch.operands[0], emit_.compute(Op::sless, {last, end})};
        emit_.set(active_, Op::copy, {guard_->lanes});
        const Value is_taken = emit_.compute(Op::sless, {index_->first, end});
        emit_.branch(is_taken, emit_.nested([&] { add(branch.body); }));
        emit_.set(active_, Op::copy, {emit_.boolean(true)});
        guard_.reset();
    }

    Labels add_branch(const Statement& branch) {
        Labels awaited;
        if (const std::optional<Value> end = guarded_end(branch)) {
            add_guard(branch, *end);
            return awaited;
        }
        const Value condition = branch.operands[0];
        if (!uniformity_.varies(condition)) {
            Statements body = nested(branch.body, awaited);
            emit_.branch(condition, std::move(body), nested(branch.otherwise, awaited));
            return awaited;
        }
        const auto add_side = [&](Value mask, const Statements& side) {
            emit_.set(active_, Op::copy, {mask});
            const Value is_taken = emit_.any(mask);
            emit_.branch(is_taken, {masked_block(emit_.new_label(), side, awaited)});
            return emit_.compute(Op::copy, {active_});
        };
        const Value before = emit_.compute(Op::copy, {active_});
        const Value others = emit_.logical_and(before, emit_.logical_not(condition));
        const Value after_body = add_side(emit_.logical_and(before, condition), branch.body);
        const Value after_otherwise = add_side(others, branch.otherwise);
        if (awaited.empty()) {
            emit_.set(active_, Op::copy, {before});
        } else {
            emit_.set(active_, Op::bit_or, {after_body, after_otherwise});
        }
        return awaited;
    }

    Labels add_block(std::uint32_t label, const Statements& body) {
        Labels awaited;
        if (!uniformity_.is_divergent(label)) {
            emit_.append({.kind = Kind::block, .target = label, .body = nested(body, awaited)});
            return awaited;
        }
        const Value waiting = waiting_[label] = emit_.variable(Scalar::boolean, lanes_);
        emit_.set(waiting, Op::copy, {emit_.boolean(false)});
        const Value before = emit_.compute(Op::copy, {active_});
        emit_.append(masked_block(label, body, awaited));
        awaited.erase(label);
        if (awaited.empty()) {
            emit_.set(active_, Op::copy, {before});
        } else {
            emit_.set(active_, Op::bit_or, {active_, waiting});
        }
        return awaited;
    }

    /// The loop's body becomes a block, so a jump to the next iteration just leaves that block.
    Labels add_loop(const Statement& loop) {
        Labels awaited;
        Statements body = emit_.nested([&] {
            awaited = add_block(loop.target, loop.body);
            if (!awaited.empty() && uniformity_.is_divergent(loop.target)) {
                leave_if_none_is_active();
            }
        });
        emit_.append({.kind = Kind::loop, .target = emit_.new_label(), .body = std::move(body)});
        return awaited;
    }

    Labels add_jump(const Statement& jump) {
        if (!uniformity_.is_divergent(jump)) {
            emit_.append(jump);
            return {};
        }
        const Value waiting = waiting_.at(jump.target);
        emit_.set(waiting, Op::bit_or, {waiting, active_});
        emit_.set(active_, Op::copy, {emit_.boolean(false)});
        return {jump.target};
    }

    /// The index of a parallel loop.
    struct Index {
        Value vector = 0;
        Value first = 0;  ///< Its first lane.
    };

    const Program& program_;
    const Uniformity& uniformity_;
    Program& result_;
    Emitter& emit_;
    const Statements& statements_;
    std::uint32_t lanes_;
    Value active_ = emit_.variable(Scalar::boolean, lanes_);
    VectorMemory memory_;
    VectorOperations operations_;
    CrossLaneOperations cross_lane_{emit_, active_};
    std::optional<Index> index_;
    std::optional<VectorMemory::Mask> guard_;   // While the body of a guard is added.
    std::map<std::uint32_t, Value> waiting_;    // The mask of the lanes at each divergent label.
    std::vector<std::uint32_t> masked_blocks_;  // The labels of those that are open.
};

/// Copies a program's statements, and vectorizes its parallel loops.
class LoopVectorizer {
public:
    LoopVectorizer(const Program& scalar, Program& result)
        : scalar_(scalar, result), result_(result), emit_(result) {}

    Labels vectorize() {
        result_.body.clear();
        add(scalar_.program.body);
        return std::move(vector_loops_);
    }

private:
    void add(const Statements& statements) {
        for (const Statement& statement : statements) {
            if (statement.kind == Kind::parallel_loop) {
                add_parallel_loop(statement);
                continue;
            }
            emit_.append({statement.kind, statement.op, statement.target, statement.results,
                          statement.operands, emit_.nested([&] { add(statement.body); }),
                          emit_.nested([&] { add(statement.otherwise); })});
        }
    }

    void add_parallel_loop(const Statement& loop) {
        const std::uint32_t lanes = loop.target;
        const auto add_iteration = [&](Value first) {
            if (lanes == 1) {
                emit_.set(loop.results[0], Op::copy, {first});
                emit_.append_all(loop.body);
                return;
            }
            if (loop.operands.size() > 2) {
                first = emit_.compute(Op::smin, {first, loop.operands[2]});
            }
            scalar_.forms.rank_as(first, loop.results[0]);
            Vectorizer vectorizer(scalar_, result_, emit_, loop.body, lanes);
            vectorizer.set_index(loop.results[0], first);
            vectorizer.vectorize();
        };
        const std::uint32_t label =
            emit_.counted_loop(loop.operands[0], loop.operands[1], lanes, add_iteration);
        if (lanes > 1) {
            vector_loops_.insert(label);
        }
    }

    ScalarProgram scalar_;
    Program& result_;
    Emitter emit_;
    Labels vector_loops_;
};

bool access_has_vector_form(const Statement& access, const Program& program) {
    const Array& array = program.arrays[access.target];
    if (array.space == Space::invocation_id || array.space == Space::group_id) {
        return program.values[access.operands[0]].constant.has_value();
    }
    return access.kind != Kind::atomic && array.sharing != Sharing::coherent &&
           array.space != Space::texture && array.space != Space::target;
}

}  // namespace

bool has_vector_form(const Statements& statements, const Program& program) {
    bool is_possible = true;
    for_each_statement(statements, [&](const Statement& statement, bool) {
        is_possible &= !is_access(statement) || access_has_vector_form(statement, program);
    });
    return is_possible;
}

bool can_vectorize(const Program& program, std::uint32_t width) {
    return width > 1 && program.group_size[0] % width == 0 &&
           has_vector_form(program.body, program) &&
           (is_one_vector(program, width) || !Uniformity(program).has_divergent_barrier());
}

void vectorize(Program& program, std::uint32_t width) {
    const Program original = program;
    const ScalarProgram scalar(original, program);
    Emitter emit(program);
    program.body.clear();
    program.group_size[0] /= width;
    Vectorizer(scalar, program, emit, original.body, width).vectorize();
}

std::set<std::uint32_t> vectorize_loops(Program& program) {
    const Program original = program;
    return LoopVectorizer(original, program).vectorize();
}

}  // namespace polyglaze::ir
