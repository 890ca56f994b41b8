#include "compiler/passes/loop_invariants.hpp"

#include <algorithm>
#include <set>

namespace polyglaze::ir {
namespace {

class Hoister {
public:
    explicit Hoister(const Program& program) : program_(program) {}

    /// Returns whether the statements hold a loop.
    bool visit(Statements& statements) const {
        bool has_loop = false;
        Statements rearranged;
        for (Statement& statement : statements) {
            const bool in_body = visit(statement.body);
            const bool is_outer = visit(statement.otherwise) || in_body;
            const bool is_loop = statement.kind == Statement::Kind::loop;
            if (is_loop && !is_outer) {
                hoist(statement.body, rearranged);
            }
            has_loop |= is_loop || is_outer;
            rearranged.push_back(std::move(statement));
        }
        statements = std::move(rearranged);
        return has_loop;
    }

private:
    /// Copies set the variables that paths merge in, so they stay. So does all that is conditional.
    bool may_move(const Statement& statement) const {
        if (statement.kind == Statement::Kind::load) {
            return never_changes(program_.arrays[statement.target].space);
        }
        return statement.kind == Statement::Kind::compute && statement.op != Op::copy;
    }

    void hoist(Statements& body, Statements& before) const {
        std::set<Value> changing;
        for_each_statement(body, [&](const Statement& statement, bool) {
            changing.insert(statement.results.begin(), statement.results.end());
        });
        const auto changes = [&](Value value) { return changing.contains(value); };
        Statements kept;
        for (Statement& statement : body) {
            const bool moves =
                may_move(statement) && std::ranges::none_of(statement.operands, changes);
            if (moves) {
                changing.erase(statement.results[0]);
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
