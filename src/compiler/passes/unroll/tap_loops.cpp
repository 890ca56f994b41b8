#include "compiler/passes/unroll/tap_loops.hpp"

#include <algorithm>

namespace polyglaze::ir {

using Kind = Statement::Kind;

bool gains_much_by_unrolling(const Program& program, const Statement& loop) {
    constexpr std::size_t max_short_loop_statements = 48;
    bool has_local_array = false;
    std::size_t statements = 0;
    for_each_statement(loop.body, [&](const Statement& statement, bool) {
        ++statements;
        has_local_array |=
            is_access(statement) && program.arrays[statement.target].space == Space::local;
    });
    return has_local_array || statements <= max_short_loop_statements;
}

TapLoops::TapLoops(const Program& program, std::span<const LikelyValues> reaches)
    : program_(program),
      reaches_(reaches),
      def_use_(program),
      is_variable_(program.values.size()),
      is_invariant_(program.values.size()) {
    classify(program.body);
}

void TapLoops::classify(const Statements& statements) {
    const auto is_fixed = [this](Value value) {
        return is_invariant_[value] || program_.values[value].constant;
    };
    for (const Statement& statement : statements) {
        const bool is_pure = statement.kind == Kind::compute ||
                             (statement.kind == Kind::load &&
                              program_.arrays[statement.target].space == Space::uniform);
        for (const Value result : statement.results) {
            const bool is_set_once = def_use_.definition(result) != nullptr;
            is_invariant_[result] =
                is_pure && is_set_once && std::ranges::all_of(statement.operands, is_fixed);
            is_variable_[result] = !is_invariant_[result] &&
                                   (!is_set_once || def_use_.is_read_outside(result, statements));
        }
        classify(statement.body);
        classify(statement.otherwise);
    }
}

bool TapLoops::is_over_taps(const Statement& block) const {
    if (block.body.size() != 1 || block.body[0].kind != Kind::loop) {
        return false;
    }
    bool reads_line_buffer = false;
    bool has_effects = false;
    for_each_statement(block.body, [&](const Statement& statement, bool) {
        if (is_access(statement)) {
            const Array& array = program_.arrays[statement.target];
            reads_line_buffer |= array.space == Space::shared || array.is_of_run;
            has_effects |= !is_load(statement) && (array.space != Space::local || array.is_of_run);
        }
    });
    return reads_line_buffer && !has_effects;
}

/// Adds the reaches that an invariant depends on.
void TapLoops::add_reaches(Value value, Guess& guess, std::set<Value>& seen) const {
    const Statement* const statement = invariant_definition(value);
    if (statement == nullptr || !seen.insert(value).second) {
        return;
    }
    for (const Value operand : statement->operands) {
        add_reaches(operand, guess, seen);
    }
    if (statement->kind != Kind::load) {
        return;
    }
    const std::optional<Bits> component = program_.values[statement->operands[0]].constant;
    for (const LikelyValues& reach : reaches_) {
        if (component && program_.arrays[statement->target].slot + *component == reach.word) {
            guess.reach = value;
            guess.values.insert(value);
            guess.least = std::max(guess.least, reach.least);
            guess.most = std::min(guess.most, reach.most);
        }
    }
}

/// Adds the invariants in a loop's bound. For a bound such as `2 * radius + 1` that is the radius.
void TapLoops::add_bound(Value value, Guess& guess) const {
    const Statement* const statement = invariant_definition(value);
    if (statement == nullptr) {
        return;
    }
    const Op op = statement->op;
    if (op != Op::iadd && op != Op::isub && op != Op::imul && op != Op::shift_left) {
        guess.values.insert(value);
        return;
    }
    for (const Value operand : statement->operands) {
        add_bound(operand, guess);
    }
}

/// A filter may state a constant reach, and loop up to a parameter that is at most as large.
bool TapLoops::take_bound_for_reach(Guess& guess) const {
    guess.least = 1;
    guess.most = 0;
    for (const LikelyValues& reach : reaches_) {
        guess.most = std::max(guess.most, reach.least == reach.most ? reach.most : 0);
    }
    if (guess.values.size() != 1 || guess.most == 0) {
        return false;
    }
    guess.reach = *guess.values.begin();
    return true;
}

/// A bound that the loop halves is the number of its taps.
void TapLoops::find_tap_counts(const std::set<Value>& invariants, Guess& guess) const {
    for (const Value value : invariants) {
        const Statement& statement = *invariant_definition(value);
        if (statement.op == Op::sdiv && program_.values[statement.operands[1]].constant == 2) {
            Guess halved;
            add_bound(statement.operands[0], halved);
            std::erase_if(halved.values, [&](Value term) {
                return term == guess.reach || !guess.values.contains(term);
            });
            guess.tap_counts.merge(halved.values);
        }
    }
}

/// Adds the values that the loop's body gets by loading a guessed uniform again.
void TapLoops::add_repeated_loads(const Statements& statements, Guess& guess) const {
    for_each_statement(statements, [&](const Statement& statement, bool) {
        const auto loads_the_same = [&](Value guessed) {
            const Statement& load = *invariant_definition(guessed);
            return is_load(load) && load.target == statement.target && load.results.size() == 1 &&
                   load.operands == statement.operands;
        };
        if (is_load(statement) && statement.results.size() == 1 &&
            is_invariant_[statement.results[0]] &&
            std::ranges::any_of(guess.values, loads_the_same)) {
            guess.values.insert(statement.results[0]);
        }
    });
}

std::optional<Guess> TapLoops::guess_for(const Statement& block) const {
    if (!is_over_taps(block)) {
        return std::nullopt;
    }
    Guess guess;
    std::set<Value> seen;
    for_each_statement(block.body, [&](const Statement& statement, bool) {
        for (const Value operand : statement.operands) {
            add_reaches(operand, guess, seen);
        }
    });
    guess.is_of_reach = !guess.values.empty();
    for_each_statement(block.body, [&](const Statement& statement, bool) {
        if (statement.op == Op::sless || statement.op == Op::uless) {
            add_bound(statement.operands[0], guess);
            add_bound(statement.operands[1], guess);
        }
    });
    if (!guess.is_of_reach && !take_bound_for_reach(guess)) {
        return std::nullopt;
    }
    add_repeated_loads(block.body, guess);
    find_tap_counts(seen, guess);
    return guess;
}

}  // namespace polyglaze::ir
