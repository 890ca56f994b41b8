#include "compiler/passes/unroll.hpp"

#include <algorithm>
#include <map>

#include "compiler/ir/builder.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/tap_loops.hpp"

// The program is built anew, with what is known put in. A loop whose tests all come out constant
// thereby unrolls itself.

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// The cost of the statements that may be visited for one version of a loop, and for all. Past
/// that, builds take long and the instruction cache is of no use.
constexpr std::int64_t budget_of_version = 2500;
constexpr std::int64_t budget_of_program = 8000;

/// No GPU has an instruction that divides integers, so its compiler writes out many.
std::int64_t cost_of(const Statement& statement) {
    constexpr std::array divisions{Op::sdiv, Op::udiv, Op::srem, Op::urem};
    return std::ranges::count(divisions, statement.op) > 0 ? 100 : 1;
}

/// What holds at a point of the old program.
struct Knowledge {
    std::map<Value, Value> values;   ///< The new value for an old one.
    std::map<Value, Value> aliases;  ///< For a variable, the old invariant that it was set to.
};

class Unroller {
public:
    Unroller(const Program& program, std::span<const LikelyValues> reaches)
        : program_(program), loops_(program, reaches) {
        Program& fresh = builder_.program();
        fresh.group_size = program.group_size;
        fresh.precise = program.precise;
        fresh.arrays = program.arrays;
    }

    Program unroll() {
        add(program_.body);
        return std::move(builder_.program());
    }

private:
    Value variable_for(Value old) {
        if (!variables_.contains(old)) {
            variables_[old] = builder_.variable(program_.values[old].type);
        }
        return variables_[old];
    }

    Value read(Value old) {
        const ValueInfo& info = program_.values[old];
        if (info.constant) {
            return builder_.constant(info.type, *info.constant);
        }
        if (const auto alias = known_.aliases.find(old); alias != known_.aliases.end()) {
            return read(alias->second);
        }
        if (!known_.values.contains(old)) {
            const Statement* const recipe = loops_.recipe(old);
            const Value fresh =
                recipe != nullptr ? evaluate(*recipe)[0] : builder_.snapshot(variable_for(old));
            known_.values[old] = fresh;
        }
        return known_.values[old];
    }

    Values read(const Values& old) {
        Values fresh;
        for (const Value value : old) {
            fresh.push_back(read(value));
        }
        return fresh;
    }

    Values evaluate(const Statement& statement) {
        Values operands = read(statement.operands);
        if (statement.kind == Kind::load) {
            return operands.size() == 2
                       ? builder_.fetch(statement.target, operands[0], operands[1])
                       : builder_.load(statement.target, operands[0], statement.results.size());
        }
        if (statement.op == Op::copy) {
            return operands;
        }
        const Scalar type = program_.values[statement.results[0]].type;
        return {builder_.convert(statement.op, type, operands)};
    }

    void define(const Statement& statement) {
        if (loops_.recipe(statement.results[0]) != nullptr) {
            read(statement.results[0]);
            return;
        }
        const Values fresh = evaluate(statement);
        for (std::size_t index = 0; index < fresh.size(); ++index) {
            const Value old = statement.results[index];
            known_.values[old] = fresh[index];
            known_.aliases.erase(old);
            if (loops_.is_variable(old)) {
                builder_.assign(variable_for(old), fresh[index]);
            }
        }
        if (is_copy(statement) && loops_.recipe(statement.operands[0]) != nullptr) {
            known_.aliases[statement.results[0]] = statement.operands[0];
        }
    }

    void forget_what_is_set_in(const Statement& construct) {
        const auto forget = [this](const Statement& statement, bool) {
            for (const Value result : statement.results) {
                if (loops_.is_variable(result)) {
                    known_.values.erase(result);
                    known_.aliases.erase(result);
                }
            }
        };
        for_each_statement(construct.body, forget);
        for_each_statement(construct.otherwise, forget);
    }

    /// What is learned in there is not kept.
    Statements nested(const std::function<void()>& fill) {
        Knowledge outer = known_;
        Statements statements = builder_.nested(fill);
        known_ = std::move(outer);
        return statements;
    }

    Statements nested(const Statements& statements) {
        return nested([&] { add(statements); });
    }

    /// Returns whether control can reach their end.
    bool add(const Statements& statements) {
        return std::ranges::all_of(statements, [this](const Statement& next) { return add(next); });
    }

    bool add(const Statement& statement) {
        budget_ -= cost_of(statement);
        if (is_unrolling_ && budget_ < 0) {
            return false;
        }
        switch (statement.kind) {
            case Kind::compute:
            case Kind::load: define(statement); return true;
            case Kind::branch: return add_branch(statement);
            case Kind::block: add_block(statement); return true;
            case Kind::loop:
                if (is_unrolling_) {
                    add_turns(statement);
                } else {
                    add_loop(statement);
                }
                return false;
            case Kind::jump:
                builder_.append({.kind = Kind::jump, .target = labels_.at(statement.target)});
                return false;
            default:
                builder_.append(
                    {statement.kind, statement.op, statement.target, {}, read(statement.operands)});
                return true;
        }
    }

    bool add_branch(const Statement& branch) {
        const Value condition = read(branch.operands[0]);
        if (const std::optional<Bits> truth = builder_.known(condition)) {
            ++decided_branches_;
            return add(*truth != 0 ? branch.body : branch.otherwise);
        }
        builder_.append({.kind = Kind::branch,
                         .operands = {condition},
                         .body = nested(branch.body),
                         .otherwise = nested(branch.otherwise)});
        forget_what_is_set_in(branch);
        return true;
    }

    Statement rebuilt(const Statement& construct) {
        const std::uint32_t label = labels_[construct.target] = builder_.new_label();
        return {.kind = construct.kind, .target = label, .body = nested(construct.body)};
    }

    void add_loop(const Statement& loop) {
        forget_what_is_set_in(loop);
        builder_.append(rebuilt(loop));
    }

    /// Exhausts the budget if the loop cannot be unrolled.
    void add_turns(const Statement& loop) {
        bool may_unroll = true;
        for_each_statement(loop.body, [&](const Statement& statement, bool) {
            may_unroll &= statement.kind != Kind::jump || statement.target != loop.target;
        });
        while (may_unroll) {
            const std::uint64_t decided = decided_branches_;
            if (!add(loop.body)) {
                return;
            }
            may_unroll = decided_branches_ > decided;
        }
        budget_ = -1;
    }

    void add_block(const Statement& block) {
        const std::optional<Guess> guess = is_unrolling_ ? std::nullopt : loops_.guess_for(block);
        add_versions(block, guess);
        forget_what_is_set_in(block);
    }

    void add_versions(const Statement& block, std::optional<Guess> guess) {
        if (!guess || guess->most < guess->least || budget_of_all_ <= 0) {
            builder_.append(rebuilt(block));
            return;
        }
        const std::uint32_t number = guess->most--;
        Value is_right = builder_.constant(Scalar::boolean, 1);
        for (const Value value : guess->values) {
            const Value equal = builder_.compare(Op::iequal, read(value), builder_.integer(number));
            is_right = builder_.compute(Op::bit_and, {is_right, equal});
        }
        if (Statements version = unrolled(block, guess->values, number); !version.empty()) {
            builder_.append({.kind = Kind::branch,
                             .operands = {is_right},
                             .body = std::move(version),
                             .otherwise = nested([&] { add_versions(block, guess); })});
        } else {
            add_versions(block, guess);
        }
    }

    /// Empty if it does not unroll.
    Statements unrolled(const Statement& block, const std::set<Value>& guessed,
                        std::uint32_t number) {
        is_unrolling_ = true;
        budget_ = budget_of_version;
        Statements version = nested([&] {
            std::erase_if(known_.values,
                          [this](const auto& entry) { return loops_.recipe(entry.first); });
            for (const Value value : guessed) {
                known_.values[value] = builder_.integer(number);
            }
            builder_.append(rebuilt(block));
        });
        is_unrolling_ = false;
        budget_of_all_ -= budget_ < 0 ? budget_of_version / 8 : budget_of_version - budget_;
        return budget_ < 0 ? Statements() : version;
    }

    const Program& program_;
    TapLoops loops_;
    Builder builder_;
    Knowledge known_;
    std::map<Value, Value> variables_;
    std::map<std::uint32_t, std::uint32_t> labels_;
    bool is_unrolling_ = false;
    std::int64_t budget_ = 0;
    std::int64_t budget_of_all_ = budget_of_program;
    std::uint64_t decided_branches_ = 0;
};

}  // namespace

void unroll_taps(Program& program, std::span<const LikelyValues> reaches) {
    if (!reaches.empty()) {
        program = Unroller(program, reaches).unroll();
        remove_dead_code(program);
    }
}

}  // namespace polyglaze::ir
