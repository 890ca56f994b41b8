#include "compiler/passes/simplify/if_conversion.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// For both sides together. A test of a mask, its branch and the blends cost about half as much.
constexpr std::uint64_t max_speculated_instructions = 24;

/// Turns `block { if (c) { a; leave; } b }` into `block { if (c) { a } else { b } }`, where `b` is
/// short. Lowering gives the first form to every `if` without an `else`.
void form_else_sides(Statement& block) {
    const auto leaves = [&](const Statements& side) {
        return !side.empty() && side.back().kind == Kind::jump &&
               side.back().target == block.target;
    };
    Statements& body = block.body;
    std::uint64_t rest = 0;
    for (std::size_t i = body.size(); i-- > 0 && rest <= max_speculated_instructions;) {
        Statement& branch = body[i];
        if (branch.kind == Kind::branch && leaves(branch.body) != leaves(branch.otherwise)) {
            Statements& staying = leaves(branch.body) ? branch.otherwise : branch.body;
            const auto next = body.begin() + static_cast<std::ptrdiff_t>(i) + 1;
            std::move(next, body.end(), std::back_inserter(staying));
            body.erase(next, body.end());
        }
        // A switch nests a block for each case as a first statement, which must not be walked.
        rest += i > 0 ? instruction_count(branch) : 0;
    }
}

void form_else_sides(Statements& statements) {
    for (Statement& statement : statements) {
        form_else_sides(statement.body);
        form_else_sides(statement.otherwise);
        if (statement.kind == Kind::block) {
            form_else_sides(statement);
        }
    }
}

class IfConverter {
public:
    explicit IfConverter(Program& program) : program_(program), emit_(program) {
        const DefUse def_use(program);
        for (Value value = 0; value < program.values.size(); ++value) {
            definitions_[value] = def_use.definition_count(value);
        }
    }

    /// `is_set` holds variables that are set on every path to the statements.
    void add(Statements statements, std::set<Value> is_set) {
        for (Statement& statement : statements) {
            for (Statements* list : {&statement.body, &statement.otherwise}) {
                if (!list->empty()) {
                    *list = emit_.nested([&] { add(std::move(*list), is_set); });
                }
            }
            if (statement.kind == Kind::branch && can_convert(statement, is_set)) {
                convert(statement);
                continue;
            }
            if (sets_variable(statement)) {
                is_set.insert(statement.results[0]);
            }
            emit_.append(std::move(statement));
        }
    }

private:
    /// The last value that one side gives to each variable.
    using Assignments = std::map<Value, Value>;

    bool sets_variable(const Statement& statement) {
        return is_copy(statement) && definitions_[statement.results[0]] > 1;
    }

    bool can_speculate(const Statement& statement) const {
        return statement.kind == Kind::compute ||
               (statement.kind == Kind::load && emit_.known(statement.operands[0]) &&
                never_changes(program_.arrays[statement.target].space));
    }

    /// A variable that only one side sets must have a value to keep.
    bool can_convert(const Statement& branch, const std::set<Value>& is_set) {
        std::map<Value, std::set<const Statements*>> setters;
        for (const Statements* side : {&branch.body, &branch.otherwise}) {
            for (const Statement& statement : *side) {
                if (!can_speculate(statement)) {
                    return false;
                }
                if (sets_variable(statement)) {
                    setters[statement.results[0]].insert(side);
                }
            }
        }
        const auto has_two_values = [&](const auto& entry) {
            return entry.second.size() == 2 || is_set.contains(entry.first);
        };
        return instruction_count(branch) <= max_speculated_instructions &&
               std::ranges::all_of(setters, has_two_values);
    }

    Assignments speculate(Statements& side) {
        Assignments assignments;
        for (Statement& statement : side) {
            for (Value& operand : statement.operands) {
                const auto assigned = assignments.find(operand);
                operand = assigned != assignments.end() ? assigned->second : operand;
            }
            if (sets_variable(statement)) {
                assignments[statement.results[0]] = emit_.compute(Op::copy, statement.operands);
                replaced_.push_back(statement.results[0]);
            } else {
                emit_.append(std::move(statement));
            }
        }
        return assignments;
    }

    void convert(Statement& branch) {
        Assignments if_true = speculate(branch.body);
        Assignments if_false = speculate(branch.otherwise);
        for (const Value variable : std::exchange(replaced_, {})) {
            --definitions_[variable];
            for (Assignments* side : {&if_true, &if_false}) {
                if (!side->contains(variable)) {
                    side->emplace(variable, emit_.compute(Op::copy, {variable}));
                }
            }
        }
        for (const auto& [variable, value] : if_true) {
            const Value chosen =
                emit_.compute(Op::select, {branch.operands[0], value, if_false.at(variable)});
            emit_.set(variable, Op::copy, {chosen});
            ++definitions_[variable];
        }
    }

    const Program& program_;
    Emitter emit_;
    std::map<Value, std::size_t> definitions_;  // How many statements set each value.
    Values replaced_;                           // The variable of each copy that was left out.
};

}  // namespace

void convert_branches_to_selects(Program& program) {
    form_else_sides(program.body);
    remove_dead_code(program);  // It removes the jumps and blocks that have become needless.
    IfConverter converter(program);
    converter.add(std::exchange(program.body, {}), {});
}

}  // namespace polyglaze::ir
