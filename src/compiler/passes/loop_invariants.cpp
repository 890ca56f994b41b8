#include "compiler/passes/loop_invariants.hpp"

#include <algorithm>
#include <span>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

class Hoister {
public:
    Hoister(const Program& program, Hoisting hoisting)
        : program_(program), def_use_(program), hoisting_(hoisting) {
        if (hoisting == Hoisting::divisions) {
            find_divisions();
        }
    }

    void visit(Statements& statements) {
        Statements kept;
        for (Statement& statement : statements) {
            if (is_loop(statement)) {
                std::ranges::move(visit_loop(statement), std::back_inserter(kept));
            } else {
                visit(statement.body);
                visit(statement.otherwise);
            }
            if (!hoist(statement, statements)) {
                kept.push_back(std::move(statement));
            }
        }
        statements = std::move(kept);
    }

private:
    /// A loop around the current statement.
    struct OpenLoop {
        const Statements* body = nullptr;
        bool is_innermost = false;
        std::set<Value> changing;  ///< The values that it sets.
        Statements hoisted;
    };

    void find_divisions() {
        Values pending;
        for_each_statement(program_.body, [&](const Statement& statement, bool) {
            if (statement.op == Op::div || statement.op == Op::sqrt ||
                info(statement.op).has(OpInfo::expensive)) {
                pending.push_back(statement.results[0]);
            }
        });
        while (!pending.empty()) {
            const Value value = pending.back();
            pending.pop_back();
            const Statement* const definition = def_use_.definition(value);
            if (definition != nullptr && moves_far_.insert(value).second) {
                pending.insert(pending.end(), definition->operands.begin(),
                               definition->operands.end());
            }
        }
    }

    /// Returns the statements that belong just before the loop.
    Statements visit_loop(Statement& loop) {
        loops_.push_back({&loop.body, !contains_loop(loop.body), Effects(loop).set});
        visit(loop.body);
        Statements hoisted = std::move(loops_.back().hoisted);
        loops_.pop_back();
        return hoisted;
    }

    bool may_move(const Statement& statement) const {
        const bool is_pure = statement.kind == Statement::Kind::compute ||
                             (statement.kind == Statement::Kind::load &&
                              never_changes(program_.arrays[statement.target].space));
        return is_pure && !def_use_.is_variable(statement.results[0]);
    }

    /// The loops that a statement of the list may leave, from the outermost.
    std::span<OpenLoop> loops_to_leave(const Statement& statement, const Statements& list) {
        if (hoisting_ == Hoisting::whole_nests || moves_far_.contains(statement.results[0]) ||
            loops_.empty()) {
            return loops_;
        }
        const bool may_leave =
            loops_.back().is_innermost && loops_.back().body == &list && !is_copy(statement);
        return std::span(loops_).last(may_leave ? 1 : 0);
    }

    /// Returns whether it has moved the statement.
    bool hoist(Statement& statement, const Statements& list) {
        if (!may_move(statement)) {
            return false;
        }
        const std::span<OpenLoop> loops = loops_to_leave(statement, list);
        const auto outermost = std::ranges::find_if(loops, [&](const OpenLoop& loop) {
            return std::ranges::none_of(statement.operands,
                                        [&](Value value) { return loop.changing.contains(value); });
        });
        if (outermost == loops.end()) {
            return false;
        }
        for (OpenLoop& loop : std::span(outermost, loops.end())) {
            loop.changing.erase(statement.results[0]);
        }
        outermost->hoisted.push_back(std::move(statement));
        return true;
    }

    const Program& program_;
    DefUse def_use_;
    Hoisting hoisting_;
    std::set<Value> moves_far_;
    std::vector<OpenLoop> loops_;
};

}  // namespace

void hoist_loop_invariants(Program& program, Hoisting hoisting) {
    Hoister(program, hoisting).visit(program.body);
}

}  // namespace polyglaze::ir
