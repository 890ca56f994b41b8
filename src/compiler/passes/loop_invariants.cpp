#include "compiler/passes/loop_invariants.hpp"

#include <algorithm>
#include <set>

namespace polyglaze::ir {
namespace {

class Hoister {
public:
    explicit Hoister(const Program& program) : program_(program) {}

    /// Returns whether the statements contain a loop.
    bool visit(Statements& statements) const {
        bool has_loop = false;
        Statements rearranged;
        for (Statement& statement : statements) {
            const bool has_loop_in_body = visit(statement.body);
            const bool has_inner_loop = visit(statement.otherwise) || has_loop_in_body;
            const bool is_loop = statement.kind == Statement::Kind::loop;
            if (is_loop && !has_inner_loop) {
                hoist(statement.body, rearranged);
            }
            has_loop |= is_loop || has_inner_loop;
            rearranged.push_back(std::move(statement));
        }
        statements = std::move(rearranged);
        return has_loop;
    }

private:
    /// A copy may set a variable, so it stays. So does everything inside a branch or a block.
    bool may_move(const Statement& statement) const {
        if (statement.kind == Statement::Kind::load) {
            return never_changes(program_.arrays[statement.target].space);
        }
        return statement.kind == Statement::Kind::compute && statement.op != Op::copy;
    }

    void hoist(Statements& body, Statements& before) const {
        std::set<Value> set_in_loop;
        for_each_statement(body, [&](const Statement& statement, bool) {
            set_in_loop.insert(statement.results.begin(), statement.results.end());
        });
        const auto changes = [&](Value value) { return set_in_loop.contains(value); };
        Statements kept;
        for (Statement& statement : body) {
            const bool moves =
                may_move(statement) && std::ranges::none_of(statement.operands, changes);
            if (moves) {
                set_in_loop.erase(statement.results[0]);
            }
            (moves ? before : kept).push_back(std::move(statement));
        }
        body = std::move(kept);
    }

    const Program& program_;
};

}  // namespace

void hoist_loop_invariants(Program& program) {
    Hoister(program).visit(program.body);
}

}  // namespace polyglaze::ir
