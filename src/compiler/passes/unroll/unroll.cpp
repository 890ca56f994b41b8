#include "compiler/passes/unroll/unroll.hpp"

#include <algorithm>
#include <map>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/exact_evaluation.hpp"
#include "compiler/passes/unroll/reach_range.hpp"
#include "compiler/passes/unroll/tap_loops.hpp"

// The pass is a partial evaluator: it rebuilds the program, substituting the values that it knows.
// A loop whose exit tests all fold to constants is thereby unrolled.

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// Limits on the total cost of the statements that are visited, for one version of a loop and for
/// the whole program. Beyond them builds take long, and the code overflows the instruction cache.
constexpr std::int64_t max_version_cost = 6000;
constexpr std::int64_t max_cpu_version_cost = 2500;
constexpr std::int64_t max_program_cost = 8000;

/// The limit for all versions of loops over taps together, of which a launch runs only a few.
constexpr std::int64_t max_cost_of_versions = 36000;

/// The limit for a version that serves all likely reaches.
constexpr std::int64_t max_range_version_cost = 8000;

constexpr std::int64_t expensive_operation_cost = 100;

/// The limits allow for coarsening by this much. Beyond it, statements cost more in proportion.
constexpr std::uint32_t usual_coarsening = 4;

/// Limits for a loop with a constant count. The higher is for one that gains much.
constexpr std::int64_t max_constant_loop_cost = 400;
constexpr std::int64_t max_rewarding_loop_cost = 3000;

/// Which operations on constants are folded: all, or those whose bits `evaluate_exactly` knows.
enum class Folding : std::uint8_t { all, exact };

/// What is known at one point of the old program.
struct Knowledge {
    std::map<Value, Value> values;   ///< The new value for each old one.
    std::map<Value, Value> aliases;  ///< For a variable, the old invariant that it was set to.
    std::int64_t least_reach = 0;    ///< In a version for a range of reaches.
};

class Unroller {
public:
    Unroller(const Program& program, std::span<const LikelyValues> reaches, Folding folding)
        : program_(program), loops_(program, reaches), folding_(folding) {
        builder_.program() = without_code(program);
    }

    Program unroll_constant_loops() {
        unrolls_constant_loops_ = true;
        return unroll();
    }

    Program unroll_taps() {
        program_budget_ = max_cost_of_versions;
        repeats_ = std::max(program_.group_size[1] / usual_coarsening, 1U);
        return unroll();
    }

private:
    Program unroll() {
        add(program_.body);
        return std::move(builder_.program());
    }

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
            const Statement* const definition = loops_.invariant_definition(old);
            const Value replacement = definition != nullptr ? rebuild_results(*definition)[0]
                                                            : builder_.snapshot(variable_for(old));
            known_.values[old] = replacement;
        }
        return known_.values[old];
    }

    Values read(const Values& old) {
        Values replacement;
        for (const Value value : old) {
            replacement.push_back(read(value));
        }
        return replacement;
    }

    Values rebuild_results(const Statement& statement) {
        Values operands = read(statement.operands);
        if (statement.kind == Kind::load) {
            return operands.size() == 2
                       ? builder_.fetch(statement.target, operands[0], operands[1])
                       : builder_.load(statement.target, operands[0], statement.results.size());
        }
        if (statement.kind == Kind::atomic) {
            return {builder_.atomic(statement.op, statement.target, operands[0],
                                    Values(operands.begin() + 1, operands.end()))};
        }
        if (statement.kind == Kind::subgroup) {
            Values results;
            for (const Value result : statement.results) {
                results.push_back(builder_.variable(program_.values[result].type));
            }
            builder_.append({statement.kind, statement.op, statement.target, results, operands});
            return results;
        }
        if (statement.op == Op::copy) {
            return operands;
        }
        const Scalar type = program_.values[statement.results[0]].type;
        if (folding_ == Folding::exact && would_fold_inexactly(statement.op, type, operands)) {
            const Value result = builder_.variable(type);
            builder_.append({Kind::compute, statement.op, 0, {result}, std::move(operands)});
            return {result};
        }
        return {range_ ? range_->convert(statement.op, type, operands, known_.least_reach)
                       : builder_.convert(statement.op, type, operands)};
    }

    bool would_fold_inexactly(Op op, Scalar type, const Values& operands) const {
        std::array<Bits, 3> bits{};
        for (std::size_t index = 0; index < operands.size(); ++index) {
            const std::optional<Bits> constant = builder_.known(operands[index]);
            if (!constant) {
                // The builder would turn `1 / x` into a reciprocal, which a GPU approximates.
                return op == Op::div && builder_.known(operands[0]) == bits_of(1.0F);
            }
            bits.at(index) = *constant;
        }
        return !evaluate_exactly(op, type, builder_.type(operands[0]), bits);
    }

    void define(const Statement& statement) {
        if (!statement.results.empty() &&
            loops_.invariant_definition(statement.results[0]) != nullptr) {
            read(statement.results[0]);
            return;
        }
        const Values replacement = rebuild_results(statement);
        for (std::size_t index = 0; index < replacement.size(); ++index) {
            const Value old = statement.results[index];
            known_.values[old] = replacement[index];
            known_.aliases.erase(old);
            if (loops_.is_variable(old)) {
                builder_.assign(variable_for(old), replacement[index]);
            }
        }
        if (is_copy(statement) && loops_.invariant_definition(statement.operands[0]) != nullptr) {
            known_.aliases[statement.results[0]] = statement.operands[0];
        }
    }

    void forget_variables_set_in(const Statement& construct) {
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

    /// Builds a nested statement list. What is learned inside it does not hold after it.
    Statements nested(const std::function<void()>& fill) {
        Knowledge outer = known_;
        Statements statements = builder_.nested(fill);
        known_ = std::move(outer);
        return statements;
    }

    Statements nested(const Statements& statements) {
        return nested([&] { add(statements); });
    }

    /// An invariant is computed once for all iterations, however costly it is.
    std::int64_t cost_of(const Statement& statement) const {
        const bool is_costly = info(statement.op).has(OpInfo::expensive) &&
                               loops_.invariant_definition(statement.results[0]) == nullptr;
        return is_costly ? expensive_operation_cost : 1;
    }

    /// Returns whether control can reach the end of the statements.
    bool add(const Statements& statements) {
        return std::ranges::all_of(statements, [this](const Statement& next) { return add(next); });
    }

    bool add(const Statement& statement) {
        version_budget_ -= cost_of(statement) * repeats_;
        if (is_unrolling_ && version_budget_ < 0) {
            return false;
        }
        switch (statement.kind) {
            case Kind::compute:
            case Kind::atomic:
            case Kind::subgroup:
            case Kind::load: define(statement); return true;
            case Kind::branch: return add_branch(statement);
            case Kind::block: add_block(statement); return true;
            case Kind::parallel_loop: add_versions(statement, common_guess(statement)); return true;
            case Kind::loop:
                if (is_unrolling_) {
                    add_iterations(statement);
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
            ++folded_branches_;
            return add(*truth != 0 ? branch.body : branch.otherwise);
        }
        if (const auto test = range_ ? range_->test_of(condition) : std::nullopt) {
            const Statements& if_short = test->if_reached ? branch.otherwise : branch.body;
            if (!if_short.empty() && if_short.back().kind == Kind::jump) {
                builder_.append(
                    {.kind = Kind::branch,
                     .operands = {test->if_reached ? builder_.logical_not(condition) : condition},
                     .body = nested(if_short)});
                known_.least_reach = std::max(known_.least_reach, test->threshold);
                ++folded_branches_;
                return add(test->if_reached ? branch.body : branch.otherwise);
            }
        }
        builder_.append({.kind = Kind::branch,
                         .operands = {condition},
                         .body = nested(branch.body),
                         .otherwise = nested(branch.otherwise)});
        forget_variables_set_in(branch);
        return true;
    }

    Statement rebuild_construct(const Statement& construct) {
        if (construct.kind == Kind::parallel_loop) {
            return rebuild_parallel_loop(construct);
        }
        const std::uint32_t label = labels_[construct.target] = builder_.new_label();
        return {.kind = construct.kind, .target = label, .body = nested(construct.body)};
    }

    void add_loop(const Statement& loop) {
        forget_variables_set_in(loop);
        builder_.append(rebuild_construct(loop));
    }

    Statement rebuild_parallel_loop(const Statement& loop) {
        const Value index = builder_.variable(Scalar::i32);
        Values bounds = read(loop.operands);
        forget_variables_set_in(loop);
        known_.values[loop.results[0]] = index;
        is_in_parallel_loop_ = true;
        std::map<Value, Value> outer_variables = variables_;  // Each version has its own.
        Statements body = nested(loop.body);
        variables_ = std::move(outer_variables);
        is_in_parallel_loop_ = false;
        return {loop.kind, loop.op, loop.target, {index}, std::move(bounds), std::move(body)};
    }

    /// A parallel loop gets its versions as a whole, so that no vector has to choose among them.
    std::optional<Guess> common_guess(const Statement& loop) const {
        std::optional<Guess> common;
        for_each_statement(loop.body, [&](const Statement& statement, bool) {
            std::optional<Guess> guess =
                statement.kind == Kind::block ? loops_.guess_for(statement) : std::nullopt;
            if (!guess || !guess->is_of_reach) {
                return;
            }
            if (common) {
                guess->values.merge(common->values);
                guess->tap_counts.merge(common->tap_counts);
            }
            common = guess;
        });
        return common;
    }

    /// Appends the iterations of a loop one after another. If that fails, it exhausts the budget.
    void add_iterations(const Statement& loop) {
        bool may_unroll = true;
        for_each_statement(loop.body, [&](const Statement& statement, bool) {
            may_unroll &= statement.kind != Kind::jump || statement.target != loop.target;
        });
        while (may_unroll) {
            const std::uint64_t folded = folded_branches_;
            if (!add(loop.body)) {
                return;
            }
            may_unroll = folded_branches_ > folded;
        }
        version_budget_ = -1;
    }

    void add_block(const Statement& block) {
        const bool may_unroll = !is_unrolling_ && !is_in_parallel_loop_;
        const std::optional<Guess> guess = may_unroll ? loops_.guess_for(block) : std::nullopt;
        if (guess || !may_unroll || !add_constant_loop(block)) {
            add_versions(block, guess);
        }
        forget_variables_set_in(block);
    }

    /// The most that a block may cost if its loop is unrolled without a guess. 0 if it is not to
    /// be.
    std::int64_t budget_for_constant_loop(const Statement& block) const {
        if (!unrolls_constant_loops_) {
            return loops_.is_over_taps(block) ? max_version_cost : 0;
        }
        if (block.body.empty() || block.body.back().kind != Kind::loop) {
            return 0;
        }
        return gains_much_by_unrolling(program_, block) ? max_rewarding_loop_cost
                                                        : max_constant_loop_cost;
    }

    /// Appends a block that ends in a loop, if the loop unrolls without a guess. Returns whether it
    /// does.
    bool add_constant_loop(const Statement& block) {
        const std::int64_t budget = program_budget_ > 0 ? budget_for_constant_loop(block) : 0;
        Statements version = budget > 0 ? unrolled(block, budget, [] {}) : Statements();
        for (Statement& statement : version) {
            builder_.append(std::move(statement));
        }
        return !version.empty();
    }

    /// Appends a loop's unrolled versions in a chain of branches, which ends in the original.
    void add_versions(const Statement& block, std::optional<Guess> guess) {
        if (guess && block.kind != Kind::parallel_loop && guess->least < guess->most &&
            add_version(block, *guess, std::nullopt)) {
            return;
        }
        add_version_for_each(block, guess && guess->has_few_numbers() ? guess : std::nullopt);
    }

    void add_version_for_each(const Statement& block, std::optional<Guess> guess) {
        while (guess && guess->least <= guess->most) {
            Guess largest = *guess;
            largest.least = guess->most--;
            if (add_version(block, largest, guess)) {
                return;
            }
        }
        builder_.append(rebuild_construct(block));
    }

    /// Returns whether the loop unrolls under a guess. If so, the `other` guesses follow it.
    bool add_version(const Statement& block, const Guess& guess,
                     const std::optional<Guess>& other) {
        const Value reach = read(guess.reach);
        Statements version = program_budget_ > 0 ? version_for(block, guess, reach) : Statements();
        if (version.empty()) {
            return false;
        }
        builder_.append({.kind = Kind::branch,
                         .operands = {test_guess(guess, reach)},
                         .body = std::move(version),
                         .otherwise = nested([&] { add_version_for_each(block, other); })});
        return true;
    }

    Value test_guess(const Guess& guess, Value reach) {
        const Value excess = builder_.compute(Op::isub, {reach, builder_.integer(guess.least)});
        Value holds =
            builder_.compare(Op::uless, excess, builder_.integer(guess.most - guess.least + 1));
        ReachRange range(builder_, reach, guess.most);
        for (const Value value : guess.values) {
            const Value guessed = range.value_of(guess.form_of(value));
            holds = builder_.compute(Op::bit_and,
                                     {holds, builder_.compare(Op::iequal, read(value), guessed)});
        }
        return holds;
    }

    Statements version_for(const Statement& block, const Guess& guess, Value reach) {
        const bool is_range = guess.least < guess.most;
        ReachRange range(builder_, is_range ? reach : builder_.integer(guess.least), guess.most);
        const std::int64_t for_one =
            block.kind == Kind::parallel_loop ? max_cpu_version_cost : max_version_cost;
        const std::int64_t max_cost = is_range ? max_range_version_cost : for_one;
        const std::int64_t budget = program_budget_;
        range_ = is_range ? &range : nullptr;
        Statements version = unrolled(block, max_cost, [&] {
            known_.least_reach = guess.least;
            for (const Value value : guess.values) {
                known_.values[value] = range.value_of(guess.form_of(value));
            }
        });
        range_ = nullptr;
        if (range.has_varying_offsets() && guess.has_few_numbers()) {
            // A register has a fixed place, so it is worth having a version for each reach.
            program_budget_ = budget;
            return {};
        }
        return version;
    }

    /// The block with its loops unrolled, given what `assume` adds to the knowledge. It is empty if
    /// they cannot be unrolled.
    Statements unrolled(const Statement& block, std::int64_t max_cost,
                        const std::function<void()>& assume) {
        is_unrolling_ = true;
        version_budget_ = max_cost;
        Statements version = nested([&] {
            std::erase_if(known_.values, [this](const auto& entry) {
                return loops_.invariant_definition(entry.first);
            });
            assume();
            builder_.append(rebuild_construct(block));
        });
        is_unrolling_ = false;
        program_budget_ -= version_budget_ < 0 ? max_cost / 8 : max_cost - version_budget_;
        return version_budget_ < 0 ? Statements() : version;
    }

    const Program& program_;
    TapLoops loops_;
    Folding folding_;
    Builder builder_;
    Knowledge known_;
    std::map<Value, Value> variables_;
    std::map<std::uint32_t, std::uint32_t> labels_;
    ReachRange* range_ = nullptr;  // While a version for a range of reaches is being built.
    std::int64_t repeats_ = 1;
    bool unrolls_constant_loops_ = false;
    bool is_unrolling_ = false;
    bool is_in_parallel_loop_ = false;
    std::int64_t version_budget_ = 0;
    std::int64_t program_budget_ = max_program_cost;
    std::uint64_t folded_branches_ = 0;
};

}  // namespace

void unroll_taps(Program& program, std::span<const LikelyValues> reaches) {
    program = Unroller(program, reaches, Folding::exact).unroll_taps();
}

void unroll_constant_loops(Program& program) {
    bool has_loop = false;
    for_each_statement(program.body,
                       [&](const Statement& statement, bool) { has_loop |= is_loop(statement); });
    if (has_loop) {
        const Folding folding = program.precise ? Folding::exact : Folding::all;
        program = Unroller(program, {}, folding).unroll_constant_loops();
    }
}

}  // namespace polyglaze::ir
