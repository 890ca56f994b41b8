#include "compiler/passes/simplify/partial_unroll.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/emitter.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace partial_unroll {
namespace {

using Kind = Statement::Kind;

constexpr int factor = 4;

/// A longer body has enough to do while it waits for its loads.
constexpr std::size_t max_statements = 48;

/// A loop whose one exit compares a counter with an invariant.
struct CountedLoop {
    const Statement* exit = nullptr;
    const Statement* comparison = nullptr;
    bool stays_if = true;  ///< The result of the comparison for which the loop goes on.
    Value variable = 0;    ///< Holds the counter from one iteration to the next.
    Value counter = 0;     ///< Its copy in an iteration.
    Value step = 0;
};

bool is_only_jump(const Statements& statements) {
    return statements.size() == 1 && statements[0].kind == Kind::jump;
}

/// Whether the loop is short and loads, and has only branches and one jump for control flow.
bool is_candidate(const Statement& loop) {
    std::size_t count = 0;
    std::size_t jumps = 0;
    bool loads = false;
    bool is_plain = true;
    for_each_statement(loop.body, [&](const Statement& statement, bool) {
        ++count;
        loads |= is_load(statement);
        if (statement.kind == Kind::jump) {
            ++jumps;
            is_plain &= statement.target != loop.target;
        } else {
            is_plain &= statement.kind == Kind::compute || statement.kind == Kind::branch ||
                        is_load(statement) || is_store(statement);
        }
    });
    return is_plain && loads && jumps == 1 && count <= max_statements;
}

class LoopMatcher {
public:
    LoopMatcher(const Program& program, const Statement& loop)
        : program_(program), loop_(loop), changing_(Effects(loop).set) {}

    std::optional<CountedLoop> match() const {
        CountedLoop counted;
        if (!find_exit(counted)) {
            return std::nullopt;
        }
        const Values& compared = counted.comparison->operands;
        const bool counter_is_first = changing_.contains(compared[0]);
        counted.counter = compared[counter_is_first ? 0 : 1];
        if (changing_.contains(compared[counter_is_first ? 1 : 0]) || !find_step(counted)) {
            return std::nullopt;
        }
        return counted;
    }

private:
    /// The statement that sets a value, if no other in the loop does and every iteration runs it.
    const Statement* setter_of(Value value) const {
        const auto sets = [&](const Statement& statement) {
            return std::ranges::count(statement.results, value) > 0;
        };
        std::size_t count = 0;
        for_each_statement(loop_.body,
                           [&](const Statement& next, bool) { count += sets(next) ? 1 : 0; });
        const auto found = std::ranges::find_if(loop_.body, sets);
        const bool is_found =
            count == 1 && found != loop_.body.end() && found->kind == Kind::compute;
        return is_found ? &*found : nullptr;
    }

    bool find_exit(CountedLoop& counted) const {
        const auto exit = std::ranges::find_if(loop_.body, [](const Statement& statement) {
            return statement.body.size() + statement.otherwise.size() == 1 &&
                   (is_only_jump(statement.body) || is_only_jump(statement.otherwise));
        });
        if (exit == loop_.body.end()) {
            return false;
        }
        counted.exit = &*exit;
        counted.stays_if = exit->body.empty();
        const Statement* test = setter_of(exit->operands[0]);
        if (test != nullptr && test->op == Op::bit_xor &&
            program_.values[test->operands[1]].constant == 1) {
            counted.stays_if = !counted.stays_if;
            test = setter_of(test->operands[0]);
        }
        counted.comparison = test;
        return test != nullptr && test < counted.exit &&
               (test->op == Op::sless || test->op == Op::uless);
    }

    /// The counter must be copied from its variable, which later gets the counter plus a step.
    bool find_step(CountedLoop& counted) const {
        const Statement* const snapshot = setter_of(counted.counter);
        if (snapshot == nullptr || !is_copy(*snapshot) || snapshot > counted.comparison) {
            return false;
        }
        counted.variable = snapshot->operands[0];
        const Statement* const update = setter_of(counted.variable);
        if (update == nullptr || !is_copy(*update) || update < snapshot) {
            return false;
        }
        const Statement* const sum = setter_of(update->operands[0]);
        if (sum == nullptr || sum->op != Op::iadd || sum->operands[0] != counted.counter) {
            return false;
        }
        counted.step = sum->operands[1];
        return !changing_.contains(counted.step);
    }

    const Program& program_;
    const Statement& loop_;
    std::set<Value> changing_;
};

class PartialUnroller {
public:
    explicit PartialUnroller(Program& program) : def_use_(program), emit_(program) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            if (statement.kind == Kind::loop && is_candidate(statement)) {
                if (const auto counted = LoopMatcher(emit_.program(), statement).match();
                    counted && !def_use_.is_variable(counted->counter)) {
                    add_unrolled(statement, *counted);
                }
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list)); });
        }
    }

private:
    void add_unrolled(const Statement& loop, const CountedLoop& counted) {
        const std::uint32_t end = emit_.new_label();
        emit_.loop_until(end, [&] {
            Values counters{emit_.compute(Op::copy, {counted.variable})};
            Value all_stay = stays(counted, counters.back());
            while (counters.size() < factor) {
                counters.push_back(emit_.compute(Op::iadd, {counters.back(), counted.step}));
                all_stay = emit_.logical_and(all_stay, stays(counted, counters.back()));
            }
            emit_.branch(emit_.logical_not(all_stay), {{.kind = Kind::jump, .target = end}});
            for (const Value counter : counters) {
                add_iteration(loop, counted, counter);
            }
        });
    }

    Value stays(const CountedLoop& counted, Value counter) {
        Values operands = counted.comparison->operands;
        std::ranges::replace(operands, counted.counter, counter);
        const Value result = emit_.compute(counted.comparison->op, operands);
        return counted.stays_if ? result : emit_.logical_not(result);
    }

    void add_iteration(const Statement& loop, const CountedLoop& counted, Value counter) {
        std::map<Value, Value> names{{counted.counter, counter}};
        for (const Statement& statement : loop.body) {
            if (&statement != counted.exit && statement.results != Values{counted.counter}) {
                Statement copy = statement;
                rename(copy, names);
                emit_.append(std::move(copy));
            }
        }
    }

    /// Gives the statement new results, except for the variables, which all iterations share.
    void rename(Statement& statement, std::map<Value, Value>& names) {
        for (Value& operand : statement.operands) {
            operand = names.contains(operand) ? names[operand] : operand;
        }
        for (Value& result : statement.results) {
            if (!def_use_.is_variable(result)) {
                const Value fresh = names[result] = emit_.variable(emit_.type(result));
                result = fresh;
            }
        }
        for (Statements* list : {&statement.body, &statement.otherwise}) {
            for (Statement& nested : *list) {
                rename(nested, names);
            }
        }
    }

    DefUse def_use_;
    Emitter emit_;
};

}  // namespace
}  // namespace partial_unroll

void unroll_partially(Program& program) {
    partial_unroll::PartialUnroller unroller(program);
    unroller.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
