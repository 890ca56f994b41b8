#include "compiler/passes/simplify/register_arrays.hpp"

#include <map>
#include <set>
#include <utility>

#include "compiler/passes/emitter.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

using Arrays = std::set<std::uint32_t>;

class ArrayReplacer {
public:
    explicit ArrayReplacer(Program& program) : program_(program), emit_(program) {}

    /// `current` has the arrays whose copies are up to date.
    void add(Statements statements, Arrays current) {
        for (Statement& statement : statements) {
            const Arrays stored = Effects(statement).stored;
            const auto is_stored = [&](std::uint32_t array) { return stored.contains(array); };
            std::erase_if(current, is_stored);
            if (is_load(statement) || is_loop(statement)) {
                for (const std::uint32_t array : indexed_at_run_time(statement)) {
                    if (!is_stored(array) && current.insert(array).second) {
                        update_copy(array);
                    }
                }
            }
            if (needs_copy(statement)) {
                statement.target = copies_.at(statement.target);
            } else if (is_access(statement) && program_.arrays[statement.target].is_of_run) {
                statement = as_copy(statement);
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list), current); });
        }
    }

private:
    Value variable_for(std::uint32_t array, Bits index) {
        const auto [entry, is_new] = variables_.try_emplace({array, index});
        if (is_new) {
            entry->second = emit_.variable(program_.arrays[array].type);
        }
        return entry->second;
    }

    Statement as_copy(const Statement& access) {
        const Value element = variable_for(access.target, emit_.known(access.operands[0]).value());
        return {.kind = Statement::Kind::compute,
                .results = {is_load(access) ? access.results[0] : element},
                .operands = {is_load(access) ? element : access.operands[1]}};
    }

    bool needs_copy(const Statement& statement) const {
        return is_load(statement) && program_.arrays[statement.target].is_of_run &&
               !emit_.known(statement.operands[0]);
    }

    Arrays indexed_at_run_time(const Statement& outer) const {
        Arrays arrays;
        const auto note = [&](const Statement& statement, bool /*in_loop*/) {
            if (needs_copy(statement)) {
                arrays.insert(statement.target);
            }
        };
        note(outer, false);
        for_each_statement(outer.body, note);
        return arrays;
    }

    void update_copy(std::uint32_t array) {
        Array copy = program_.arrays[array];
        copy.is_of_run = false;
        const auto length = static_cast<std::uint32_t>(copy.length);
        if (!copies_.contains(array)) {
            copies_[array] = emit_.add_array(std::move(copy));
        }
        for (std::uint32_t element = 0; element < length; ++element) {
            const Value value = emit_.compute(Op::copy, {variable_for(array, element)});
            emit_.append({.kind = Statement::Kind::store,
                          .target = copies_[array],
                          .operands = {emit_.integer(element), value}});
        }
    }

    const Program& program_;
    Emitter emit_;
    std::map<std::uint32_t, std::uint32_t> copies_;
    std::map<std::pair<std::uint32_t, Bits>, Value> variables_;  // By array and index.
};

}  // namespace

void keep_arrays_in_registers(Program& program) {
    ArrayReplacer replacer(program);
    replacer.add(std::exchange(program.body, {}), {});
}

}  // namespace polyglaze::ir
