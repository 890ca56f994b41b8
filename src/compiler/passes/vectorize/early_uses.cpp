#include "compiler/passes/vectorize/early_uses.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/ir/def_use.hpp"

namespace polyglaze::ir {
namespace {

class EarlyUses {
public:
    explicit EarlyUses(const Program& program)
        : program_(program), is_fixed_(program.values.size()) {
        const DefUse def_use(program);
        for (Value value = 0; value < program.values.size(); ++value) {
            const Statement* const definition = def_use.definition(value);
            is_fixed_[value] =
                program.values[value].constant || (definition != nullptr && !is_copy(*definition));
        }
    }

    void visit(Statements& statements) const {
        for (Statement& statement : statements) {
            visit(statement.body);
            visit(statement.otherwise);
        }
        if (shares_loads(statements)) {
            reorder(statements);
        }
    }

private:
    bool may_move(const Statement& statement) const {
        const auto is_fixed = [this](Value value) -> bool { return is_fixed_[value]; };
        return statement.kind == Statement::Kind::compute && is_fixed(statement.results[0]) &&
               program_.values[statement.results[0]].is_vector() &&
               std::ranges::all_of(statement.operands, is_fixed);
    }

    /// Whether most of the vectors that are loaded have several uses.
    static bool shares_loads(const Statements& statements) {
        std::map<Value, int> uses;
        for (const Statement& statement : statements) {
            for (const Value operand : statement.operands) {
                if (const auto loaded = uses.find(operand); loaded != uses.end()) {
                    ++loaded->second;
                }
            }
            if (statement.kind == Statement::Kind::vector_load) {
                uses[statement.results[0]] = 0;
            }
        }
        const auto is_shared = [](const auto& entry) { return entry.second > 1; };
        return 2 * std::ranges::count_if(uses, is_shared) > std::ssize(uses);
    }

    /// A statement that moves takes the place of its last operand, and follows that operand.
    void reorder(Statements& statements) const {
        std::map<Value, std::size_t> place_of_value;
        std::vector<std::size_t> places;
        std::size_t last_construct = 0;  // Nothing crosses one, since it may set values inside.
        for (const Statement& statement : statements) {
            std::size_t place = may_move(statement) ? last_construct : places.size();
            for (const Value operand : statement.operands) {
                const auto known = place_of_value.find(operand);
                place = known != place_of_value.end() ? std::max(place, known->second) : place;
            }
            for (const Value result : statement.results) {
                place_of_value[result] = place;
            }
            if (!statement.body.empty() || !statement.otherwise.empty()) {
                last_construct = place;
            }
            places.push_back(place);
        }
        std::vector<std::size_t> order(statements.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::size_t index) { return places[index]; });
        Statements reordered;
        for (const std::size_t index : order) {
            reordered.push_back(std::move(statements[index]));
        }
        statements = std::move(reordered);
    }

    const Program& program_;
    std::vector<bool> is_fixed_;  // For each value, whether it is no variable.
};

}  // namespace

void use_loads_early(Program& program) {
    EarlyUses(program).visit(program.body);
}

}  // namespace polyglaze::ir
