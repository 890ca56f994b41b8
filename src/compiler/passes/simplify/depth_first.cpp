#include "compiler/passes/simplify/depth_first.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "compiler/ir/def_use.hpp"

namespace polyglaze::ir {
namespace depth_first {
namespace {

/// With fewer, all values fit the registers in any order.
constexpr std::ptrdiff_t min_comparisons = 200;

bool compares(const Statement& statement) {
    constexpr std::array ops{Op::min, Op::max, Op::umin, Op::umax, Op::pair_umin, Op::pair_umax};
    return std::ranges::count(ops, statement.op) > 0;
}

/// Reorders statements that depend on each other only through their values.
class StraightCode {
public:
    StraightCode(const Program& program, std::span<Statement> statements)
        : program_(program), statements_(statements) {
        for (Statement& statement : statements) {
            read_.insert(statement.operands.begin(), statement.operands.end());
            for (const Value result : statement.results) {
                pending_[result] = &statement;
            }
        }
    }

    void reorder() {
        const auto is_read = [this](Value value) { return read_.contains(value); };
        for (const Statement& statement : statements_) {
            if (is_load(statement) && program_.arrays[statement.target].space == Space::buffer) {
                add(statement.results[0]);
            }
        }
        for (const Statement& statement : statements_) {
            if (std::ranges::none_of(statement.results, is_read)) {
                add(statement.results[0]);
            }
        }
        std::ranges::move(ordered_, statements_.begin());
    }

private:
    /// Adds the statement that sets a value, after those that it needs.
    void add(Value value) {
        const auto entry = pending_.find(value);
        if (entry == pending_.end()) {
            return;
        }
        const Statement& statement = *entry->second;
        for (const Value result : statement.results) {
            pending_.erase(result);
        }
        for (const Value operand : statement.operands) {
            add(operand);
        }
        ordered_.push_back(statement);
    }

    const Program& program_;
    std::span<Statement> statements_;
    std::set<Value> read_;
    std::map<Value, const Statement*> pending_;
    Statements ordered_;
};

void reorder(const Program& program, const DefUse& def_use, Statements& statements) {
    const auto is_variable = [&](Value value) { return def_use.is_variable(value); };
    const auto can_move = [&](const Statement& statement) {
        const bool loads =
            is_load(statement) && program.arrays[statement.target].sharing == Sharing::none;
        return (loads || statement.kind == Statement::Kind::compute) &&
               std::ranges::none_of(statement.operands, is_variable) &&
               std::ranges::none_of(statement.results, is_variable);
    };
    for (auto first = statements.begin(); first != statements.end();) {
        const auto end = std::find_if_not(first, statements.end(), can_move);
        if (std::count_if(first, end, compares) >= min_comparisons) {
            StraightCode(program, {first, end}).reorder();
        }
        first = std::find_if(end, statements.end(), can_move);
    }
    for (Statement& statement : statements) {
        reorder(program, def_use, statement.body);
        reorder(program, def_use, statement.otherwise);
    }
}

}  // namespace
}  // namespace depth_first

void order_networks_depth_first(Program& program) {
    depth_first::reorder(program, DefUse(program), program.body);
}

}  // namespace polyglaze::ir
