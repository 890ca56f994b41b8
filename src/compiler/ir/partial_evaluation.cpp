#include "compiler/ir/partial_evaluation.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/small_vector.hpp"
#include "compiler/ir/evaluate.hpp"

namespace polyglaze::ir {
namespace {

/// There is only one state. After a jump that may or may not be taken, the evaluation goes on as if
/// it were not. Where the two paths meet, it forgets all that has been set since the jump.
class PartialEvaluator {
public:
    PartialEvaluator(const Program& program, const PartialHooks& hooks, std::uint64_t max_steps)
        : program_(program),
          hooks_(hooks),
          max_steps_(max_steps),
          set_at_(program.values.size()),
          arrays_(program.arrays.size()) {
        facts_.reserve(program.values.size());
        for (const ValueInfo& value : program.values) {
            facts_.push_back({value.constant});
        }
    }

    PartialResult run() {
        execute(program_.body);
        const bool is_complete = steps_ <= max_steps_;
        return {is_complete,
                is_complete && has_counted_all_loops_ ? std::optional(iterations_) : std::nullopt};
    }

private:
    using Label = std::optional<std::uint32_t>;
    using Facts = base::SmallVector<Fact, 1 + max_run_length>;

    struct LocalArray {
        std::map<Bits, Fact> cells;  // By index.
        std::uint64_t set_at = 0;
    };

    /// A jump to this label ends the evaluation.
    static constexpr std::uint32_t out_of_steps = std::numeric_limits<std::uint32_t>::max();

    bool is_certain() const { return unknown_branches_ == 0 && possible_jumps_.empty(); }

    void note_possible_jump(std::uint32_t label) { possible_jumps_.try_emplace(label, steps_); }

    void set_results(const Statement& statement, const Fact& fact) {
        for (const Value result : statement.results) {
            facts_[result] = fact;
            set_at_[result] = steps_;
        }
    }

    /// Like the other `execute` functions, it returns the label of a jump that leaves the code.
    Label execute(const Statements& statements) {
        for (const Statement& statement : statements) {
            if (const Label label = execute(statement)) {
                return label;
            }
        }
        return std::nullopt;
    }

    Label execute(const Statement& statement) {
        using Kind = Statement::Kind;
        if (++steps_ > max_steps_) {
            return out_of_steps;
        }
        switch (statement.kind) {
            case Kind::compute: set_results(statement, computed(statement)); break;
            case Kind::load: set_results(statement, loaded(statement)); break;
            case Kind::store: store(statement); break;
            case Kind::jump: return statement.target;
            case Kind::branch: return execute_branch(statement);
            case Kind::block: return execute_block(statement);
            case Kind::loop: return execute_loop(statement);
            case Kind::parallel_loop: has_counted_all_loops_ = false; [[fallthrough]];
            default: forget(statement); break;
        }
        return std::nullopt;
    }

    Label execute_branch(const Statement& branch) {
        if (const std::optional<Bits> condition = facts_[branch.operands[0]].bits) {
            return execute(*condition != 0 ? branch.body : branch.otherwise);
        }
        const bool body_jumps = execute_side(branch.body).has_value();
        const Label label = execute_side(branch.otherwise);
        return body_jumps ? label : std::nullopt;
    }

    /// For a side of a branch that may or may not be taken.
    Label execute_side(const Statements& side) {
        ++unknown_branches_;
        const Label label = execute(side);
        --unknown_branches_;
        if (label) {
            note_possible_jump(*label);
        }
        forget(side);
        return label;
    }

    /// Executes a block, or one iteration of a loop.
    Label execute_block(const Statement& block) {
        const Label label = execute(block.body);
        const Label leaving = label == block.target ? std::nullopt : label;
        const auto earliest_jump = possible_jumps_.extract(block.target);
        if (earliest_jump.empty()) {
            return leaving;
        }
        if (leaving) {
            note_possible_jump(*leaving);
        }
        forget(block.body, earliest_jump.mapped());
        return std::nullopt;
    }

    Label execute_loop(const Statement& loop) {
        const std::size_t possible_before = possible_jumps_.size();
        while (++steps_ <= max_steps_) {
            ++iterations_;
            if (const Label label = execute_block(loop)) {
                return label;
            }
            if (possible_jumps_.size() > possible_before) {
                return skip_rest_of(loop);
            }
        }
        return out_of_steps;
    }

    /// For a loop that may have ended, and may go on for any time.
    Label skip_rest_of(const Statement& loop) {
        has_counted_all_loops_ = false;
        forget(loop.body);
        std::set<std::uint32_t> inner_labels{loop.target};
        Label exit = out_of_steps;
        for_each_statement(loop.body, [&](const Statement& statement, bool) {
            if (has_label(statement)) {
                inner_labels.insert(statement.target);
            } else if (statement.kind == Statement::Kind::jump &&
                       !inner_labels.contains(statement.target)) {
                note_possible_jump(statement.target);
                exit = statement.target;
            }
        });
        return exit;
    }

    /// Forgets what the statements may set, except what has stayed the same since a step.
    void forget(const Statements& statements, std::uint64_t since = 0) {
        for (const Statement& statement : statements) {
            forget(statement, since);
        }
    }

    void forget(const Statement& statement, std::uint64_t since = 0) {
        ++steps_;
        for (const Value result : statement.results) {
            if (set_at_[result] >= since) {
                facts_[result] = {};
            }
        }
        if (is_store(statement) && arrays_[statement.target].set_at >= since) {
            arrays_[statement.target].cells.clear();
        }
        forget(statement.body, since);
        forget(statement.otherwise, since);
    }

    Facts operands_of(const Statement& statement) const {
        Facts operands;
        for (const Value operand : statement.operands) {
            operands.push_back(facts_[operand]);
        }
        return operands;
    }

    Fact computed(const Statement& statement) const {
        const ValueInfo& result = program_.values[statement.results[0]];
        if (result.is_vector()) {
            return {};
        }
        const Facts operands = operands_of(statement);
        if (statement.op == Op::select) {
            return selected(operands[0], operands[1], operands[2]);
        }
        const auto is_known = [](const Fact& operand) { return operand.bits.has_value(); };
        if (!std::ranges::all_of(operands, is_known)) {
            return {.taint = taint_of(statement.op, result.type, operands)};
        }
        std::array<Bits, 3> bits{};
        std::ranges::transform(operands, bits.begin(),
                               [](const Fact& operand) { return operand.bits.value(); });
        const Scalar operand_type = program_.values[statement.operands[0]].type;
        return {evaluate(statement.op, result.type, operand_type, bits)};
    }

    static Fact selected(const Fact& condition, const Fact& if_true, const Fact& if_false) {
        if (condition.bits) {
            return *condition.bits != 0 ? if_true : if_false;
        }
        return {.taint = if_false.taint != 0 ? if_true.taint : 0};
    }

    static std::uint32_t taint_of(Op op, Scalar type, const Facts& operands) {
        const bool is_product = op == Op::mul || op == Op::imul || op == Op::div ||
                                op == Op::bit_and || op == Op::bit_or || op == Op::fma;
        const auto may_hide_the_other = [&](const Fact& factor) {
            if (!factor.bits) {
                return factor.taint == 0;
            }
            if (op == Op::bit_or) {
                return *factor.bits != 0;
            }
            return is_real(type) ? real_of(type, *factor.bits) == 0 : *factor.bits == 0;
        };
        const bool hides_factors =
            is_product && (may_hide_the_other(operands[0]) || may_hide_the_other(operands[1]));
        for (std::size_t index = hides_factors ? 2 : 0; index < operands.size(); ++index) {
            if (operands[index].taint != 0) {
                return operands[index].taint;
            }
        }
        return 0;
    }

    Fact loaded(const Statement& load) {
        const Array& array = program_.arrays[load.target];
        if (array.space != Space::local && array.space != Space::constant) {
            const Facts address = operands_of(load);
            return hooks_.load ? hooks_.load(array, {address.data(), address.size()}, is_certain())
                               : Fact();
        }
        const std::optional<Bits> index = facts_[load.operands[0]].bits;
        if (!index || *index >= array.length) {
            return {};
        }
        return array.space == Space::local ? arrays_[load.target].cells[*index]
                                           : Fact{array.contents[*index]};
    }

    void store(const Statement& statement) {
        const Facts operands = operands_of(statement);
        if (program_.arrays[statement.target].space != Space::local) {
            if (hooks_.store && is_certain()) {
                hooks_.store(std::span(operands.data(), operands.size()).subspan(1));
            }
            return;
        }
        LocalArray& array = arrays_[statement.target];
        array.set_at = steps_;
        if (const std::optional<Bits> index = operands[0].bits) {
            array.cells[*index] = operands[1];
        } else {
            array.cells.clear();
        }
    }

    const Program& program_;
    const PartialHooks& hooks_;
    std::uint64_t max_steps_;
    std::vector<Fact> facts_;            // For each value.
    std::vector<std::uint64_t> set_at_;  // For each value, the step that set it last.
    std::vector<LocalArray> arrays_;
    // The enclosing labels that may have been jumped to, each with the step of the earliest jump.
    std::map<std::uint32_t, std::uint64_t> possible_jumps_;
    std::size_t unknown_branches_ = 0;  // Around the current statement.
    std::uint64_t steps_ = 0;
    std::uint64_t iterations_ = 0;
    bool has_counted_all_loops_ = true;
};

}  // namespace

PartialResult evaluate_partially(const Program& program, const PartialHooks& hooks,
                                 std::uint64_t max_steps) {
    return PartialEvaluator(program, hooks, max_steps).run();
}

}  // namespace polyglaze::ir
