#include "compiler/passes/vectorize/sink.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// The search for statements to sink ends after this many that must stay, to take linear time.
constexpr std::size_t max_statements_passed = 64;

/// One side of a branch, which grows at its front.
class BranchSide {
public:
    explicit BranchSide(Statements& statements) : statements_(statements) {
        count_uses(statements);
    }

    std::size_t uses_of(Value value) const { return uses_.contains(value) ? uses_.at(value) : 0; }

    void prepend(Statements statements) {
        count_uses(statements);
        std::ranges::move(statements.rbegin(), statements.rend(), std::back_inserter(reversed_));
    }

    void finish() {
        statements_.insert(statements_.begin(), std::make_move_iterator(reversed_.rbegin()),
                           std::make_move_iterator(reversed_.rend()));
    }

private:
    void count_uses(const Statements& statements) {
        for_each_statement(statements, [this](const Statement& statement, bool) {
            for (const Value operand : statement.operands) {
                ++uses_[operand];
            }
        });
    }

    Statements& statements_;
    Statements reversed_;
    std::map<Value, std::size_t> uses_;
};

class Sinker {
public:
    explicit Sinker(const Program& program) : program_(program), def_use_(program) {}

    void visit(Statements& statements) const {
        Statements reversed;
        while (!statements.empty()) {
            Statement statement = std::move(statements.back());
            statements.pop_back();
            if (is_uniform_select(statement)) {
                statement = as_branch(statement);
            }
            if (statement.kind == Kind::branch) {
                sink(statements, statement);
            }
            visit(statement.body);
            visit(statement.otherwise);
            reversed.push_back(std::move(statement));
        }
        std::ranges::move(reversed.rbegin(), reversed.rend(), std::back_inserter(statements));
    }

private:
    using Sides = std::array<BranchSide, 2>;

    bool is_uniform_select(const Statement& statement) const {
        return statement.kind == Kind::compute && statement.op == Op::select &&
               program_.values[statement.results[0]].is_vector() &&
               !program_.values[statement.operands[0]].is_vector();
    }

    static Statement as_branch(const Statement& select) {
        const auto copy_of = [&](std::size_t operand) {
            return Statements{
                {Kind::compute, Op::copy, 0, select.results, {select.operands[operand]}}};
        };
        return {Kind::branch, Op::copy, 0, {}, {select.operands[0]}, copy_of(1), copy_of(2)};
    }

    bool is_needed_only_by(const Statement& statement, const BranchSide& side) const {
        const auto is_private = [&](Value result) {
            return def_use_.definition_count(result) == 1 &&
                   def_use_.use_count(result) == side.uses_of(result);
        };
        return (statement.kind == Kind::compute || is_load(statement)) &&
               std::ranges::all_of(statement.results, is_private);
    }

    /// Returns whether it has moved the statement into the sides of the branch on `condition`.
    bool absorb(Statement& statement, Value condition, Sides& sides) const {
        for (BranchSide& side : sides) {
            if (is_needed_only_by(statement, side)) {
                side.prepend({std::move(statement)});
                return true;
            }
        }
        const bool chooses = statement.kind == Kind::branch || is_uniform_select(statement);
        if (!chooses || statement.operands[0] != condition) {
            return false;
        }
        Statement branch =
            statement.kind == Kind::branch ? std::move(statement) : as_branch(statement);
        sides[0].prepend(std::move(branch.body));
        sides[1].prepend(std::move(branch.otherwise));
        return true;
    }

    /// Moves statements from the end of `earlier` into the branch that follows them.
    void sink(Statements& earlier, Statement& branch) const {
        const Value condition = branch.operands[0];
        Sides sides{BranchSide(branch.body), BranchSide(branch.otherwise)};
        Statements passed;
        Effects between;
        between.read.insert(condition);
        while (!earlier.empty() && passed.size() < max_statements_passed && between.exits.empty()) {
            Statement statement = std::move(earlier.back());
            earlier.pop_back();
            if (!Effects(statement).commutes_with(between, program_) ||
                !absorb(statement, condition, sides)) {
                between.add(statement);
                passed.push_back(std::move(statement));
            }
        }
        std::ranges::move(passed.rbegin(), passed.rend(), std::back_inserter(earlier));
        std::ranges::for_each(sides, &BranchSide::finish);
    }

    const Program& program_;
    DefUse def_use_;
};

}  // namespace

void sink_into_branches(Program& program) {
    Sinker(program).visit(program.body);
}

}  // namespace polyglaze::ir
