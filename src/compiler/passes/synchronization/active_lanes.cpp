#include "compiler/passes/synchronization/active_lanes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/ir/subgroups.hpp"
#include "compiler/passes/emitter.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

class LaneTracker {
public:
    explicit LaneTracker(Program& program) : program_(program), emit_(program) {
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            count_reads(statement, reads_);
        });
    }

    void track() {
        Statements original = std::exchange(program_.body, {});
        Statements tracked = emit_.nested([&] { add(std::move(original), existing_lanes()); });
        for (const Value value : variables_) {
            emit_.set(value, Op::copy, {emit_.constant(emit_.type(value), 0)});
        }
        add_with_variables(std::move(tracked));
    }

private:
    using Reads = std::map<Value, std::size_t>;

    static constexpr std::uint32_t subgroup_size = 32;
    static constexpr std::uint32_t all_lanes = ~0U;
    static constexpr std::uint32_t no_label = ~0U;

    /// Where jumps to some labels go instead, and the variable in which they leave their label.
    struct Detour {
        std::set<std::uint32_t> labels;
        std::uint32_t block = 0;
        Value destination = 0;
    };

    static void count_reads(const Statement& statement, Reads& reads) {
        for (const Value operand : statement.operands) {
            ++reads[operand];
        }
    }

    /// A work group's last subgroup may be partial.
    Value existing_lanes() {
        const auto [x, y, z] = program_.group_size;
        const std::uint32_t rest = x * y * z % subgroup_size;
        if (rest == 0) {
            return emit_.integer(all_lanes);
        }
        const std::uint32_t ids = emit_.add_array({Space::invocation_id, "", Scalar::i32, 3});
        Value index = emit_.load(ids, emit_.integer(2));
        for (const std::uint32_t axis : {1, 0}) {
            const Value size = emit_.integer(program_.group_size.at(axis));
            const Value first = emit_.compute(Op::imul, {index, size});
            index = emit_.compute(Op::iadd, {first, emit_.load(ids, emit_.integer(axis))});
        }
        const Value is_full = emit_.compute(Op::uless, {index, emit_.integer(x * y * z - rest)});
        return emit_.compute(Op::select,
                             {is_full, emit_.integer(all_lanes), emit_.integer((1U << rest) - 1)});
    }

    Value ballot(Value condition, Value active) {
        if (emit_.known(condition) == 1) {
            return active;
        }
        const Value lanes = emit_.variable(Scalar::i32);
        emit_.append(subgroup_statement(SubgroupOp::ballot, {lanes}, {condition, active}));
        return lanes;
    }

    /// Like the other `add` functions, it takes the lanes that enter the code together.
    void add(Statements statements, Value active) {
        auto end = statements.end();
        while (end != statements.begin() && !uses_subgroups(*(end - 1))) {
            --end;
        }
        for (auto next = statements.begin(); next != statements.end(); ++next) {
            if (next + 1 < end) {
                active = add_and_regroup(std::move(*next), active);
            } else {
                add(std::move(*next), active);
            }
        }
    }

    Statements nested(Statements statements, Value active) {
        return emit_.nested([&] { add(std::move(statements), active); });
    }

    void add(Statement statement, Value active) {
        if (!uses_subgroups(statement)) {
            emit_.append(std::move(statement));
        } else if (statement.kind == Kind::subgroup) {
            add_subgroup_statement(std::move(statement), active);
        } else if (statement.kind == Kind::branch) {
            add_branch(std::move(statement), active);
        } else if (statement.kind == Kind::loop) {
            add_loop(std::move(statement), active);
        } else {
            statement.body = nested(std::move(statement.body), active);
            emit_.append(std::move(statement));
        }
    }

    void add_subgroup_statement(Statement statement, Value active) {
        if (subgroup_op(statement) == SubgroupOp::ballot) {
            emit_.set(statement.results[0], Op::copy, {ballot(statement.operands[0], active)});
            return;
        }
        if (subgroup_op(statement) != SubgroupOp::lane) {
            statement.operands.push_back(active);
        }
        emit_.append(std::move(statement));
    }

    void add_branch(Statement branch, Value active) {
        const Value taken = ballot(branch.operands[0], active);
        const Value others = emit_.compute(Op::bit_xor, {active, taken});
        branch.body = nested(std::move(branch.body), taken);
        branch.otherwise = nested(std::move(branch.otherwise), others);
        emit_.append(std::move(branch));
    }

    /// The loop's body becomes a block, so a jump to the next iteration just leaves that block.
    void add_loop(Statement loop, Value active) {
        const Value remaining = emit_.variable(Scalar::i32);
        emit_.set(remaining, Op::copy, {active});
        loop.kind = Kind::block;
        const auto iteration = [&] {
            const Value entering = emit_.compute(Op::copy, {remaining});
            emit_.set(remaining, Op::copy, {add_and_regroup(std::move(loop), entering)});
        };
        emit_.append(
            {.kind = Kind::loop, .target = emit_.new_label(), .body = emit_.nested(iteration)});
    }

    /// Adds a statement, and returns the lanes that go on after it. Those that jump out of it first
    /// go to its end, where all vote.
    Value add_and_regroup(Statement statement, Value active) {
        Effects effects(statement);
        if (effects.exits.empty()) {
            add(std::move(statement), active);
            return active;
        }
        Statements body;
        body.push_back(std::move(statement));
        note_outputs(body, effects.set);
        const Detour detour{std::move(effects.exits), emit_.new_label(),
                            emit_.variable(Scalar::i32)};
        emit_.set(detour.destination, Op::copy, {emit_.integer(no_label)});
        emit_.append({.kind = Kind::block,
                      .target = detour.block,
                      .body = nested(redirected(std::move(body), detour), active)});

        const Value destination = emit_.compute(Op::copy, {detour.destination});
        const auto goes_to = [&](std::uint32_t label) {
            return emit_.compute(Op::iequal, {destination, emit_.integer(label)});
        };
        const Value staying = ballot(goes_to(no_label), active);
        for (const std::uint32_t label : detour.labels) {
            emit_.branch(goes_to(label), {{.kind = Kind::jump, .target = label}});
        }
        return staying;
    }

    Statements redirected(Statements statements, const Detour& detour) {
        return emit_.nested([&] {
            for (Statement& statement : statements) {
                if (statement.kind == Kind::jump && detour.labels.contains(statement.target)) {
                    const std::uint32_t label = std::exchange(statement.target, detour.block);
                    emit_.set(detour.destination, Op::copy, {emit_.integer(label)});
                }
                statement.body = redirected(std::move(statement.body), detour);
                statement.otherwise = redirected(std::move(statement.otherwise), detour);
                emit_.append(std::move(statement));
            }
        });
    }

    /// A detour joins paths that set different values. For the verifier's sake, those that are read
    /// later become variables that are set from the start.
    void note_outputs(const Statements& statements, const std::set<Value>& set) {
        Reads inside;
        for_each_statement(statements,
                           [&](const Statement& inner, bool) { count_reads(inner, inside); });
        for (const Value value : set) {
            if (inside[value] < reads_[value]) {
                variables_.insert(value);
            }
        }
    }

    /// Only a copy may set a variable.
    void add_with_variables(Statements statements) {
        for (Statement& statement : statements) {
            for (Statements* list : {&statement.body, &statement.otherwise}) {
                *list = emit_.nested([&] { add_with_variables(std::move(*list)); });
            }
            Statements copies;
            for (Value& result : statement.results) {
                if (variables_.contains(result) && !is_copy(statement)) {
                    const Value variable =
                        std::exchange(result, emit_.variable(emit_.type(result)));
                    copies.push_back({Kind::compute, Op::copy, 0, {variable}, {result}});
                }
            }
            emit_.append(std::move(statement));
            emit_.append_all(std::move(copies));
        }
    }

    Program& program_;
    Emitter emit_;
    Reads reads_;  // In the original program.
    std::set<Value> variables_;
};

}  // namespace

void track_active_lanes(Program& program) {
    LaneTracker(program).track();
}

}  // namespace polyglaze::ir
