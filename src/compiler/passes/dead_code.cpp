#include "compiler/passes/dead_code.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;
using Labels = std::set<std::uint32_t>;

bool is_output(const Array& array) {
    return array.space == Space::buffer || array.space == Space::target;
}

/// Marks the live statements. It starts from the stores to outputs, the atomics and the control
/// flow, and follows their operands backward, also through local and shared arrays.
class Liveness {
public:
    explicit Liveness(const Program& program) {
        std::vector<std::vector<const Statement*>> definitions(program.values.size());
        std::vector<std::vector<const Statement*>> stores(program.arrays.size());
        std::vector<const Statement*> pending;
        for_each_statement(program.body, [&](const Statement& statement, bool) {
            for (const Value result : statement.results) {
                definitions[result].push_back(&statement);
            }
            if (is_store(statement) && !is_output(program.arrays[statement.target])) {
                stores[statement.target].push_back(&statement);
            } else if (statement.results.empty() || statement.kind == Kind::atomic ||
                       is_loop(statement)) {
                pending.push_back(&statement);
            }
        });
        const auto mark_needed = [&](std::vector<const Statement*>& statements) {
            std::ranges::copy(std::exchange(statements, {}), std::back_inserter(pending));
        };
        while (!pending.empty()) {
            const Statement* statement = pending.back();
            pending.pop_back();
            live_.insert(statement);
            for (const Value operand : statement->operands) {
                mark_needed(definitions[operand]);
            }
            if (is_load(*statement) || statement->kind == Kind::atomic) {
                mark_needed(stores[statement->target]);
            }
        }
    }

    void sweep(Statements& statements) const {
        Statements kept;
        for (Statement& statement : statements) {
            if (live_.contains(&statement)) {
                sweep(statement.body);
                sweep(statement.otherwise);
                kept.push_back(std::move(statement));
            }
        }
        statements = std::move(kept);
    }

private:
    std::set<const Statement*> live_;
};

/// `next` holds the labels for which a jump is the same as reaching the end of `statements`.
void remove_redundant_jumps(Statements& statements, const Labels& next) {
    if (!statements.empty() && statements.back().kind == Kind::jump &&
        next.contains(statements.back().target)) {
        statements.pop_back();
    }
    for (Statement& statement : statements) {
        Labels inner = &statement == &statements.back() && !is_loop(statement) ? next : Labels{};
        if (has_label(statement)) {
            inner.insert(statement.target);
        }
        remove_redundant_jumps(statement.body, inner);
        remove_redundant_jumps(statement.otherwise, inner);
    }
}

void flatten_unused_blocks(Statements& statements, const Labels& used) {
    Statements flattened;
    for (Statement& statement : statements) {
        flatten_unused_blocks(statement.body, used);
        flatten_unused_blocks(statement.otherwise, used);
        const bool is_empty = statement.body.empty() && statement.otherwise.empty();
        if (statement.kind == Kind::block && !used.contains(statement.target)) {
            std::ranges::move(statement.body, std::back_inserter(flattened));
        } else if ((statement.kind != Kind::branch && statement.kind != Kind::parallel_loop) ||
                   !is_empty) {
            flattened.push_back(std::move(statement));
        }
    }
    statements = std::move(flattened);
}

}  // namespace

void remove_dead_code(Program& program) {
    Liveness(program).sweep(program.body);
    remove_redundant_jumps(program.body, {});
    Labels used;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        if (statement.kind == Kind::jump) {
            used.insert(statement.target);
        }
    });
    flatten_unused_blocks(program.body, used);
    Liveness(program).sweep(program.body);  // The removed branches' conditions are dead now.
}

}  // namespace polyglaze::ir
