#include "compiler/passes/simplify/register_arrays.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/passes/emitter.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

using Arrays = std::set<std::uint32_t>;

/// The copy of each array that has one which is up to date.
using Copies = std::map<std::uint32_t, std::uint32_t>;

class ArrayReplacer {
public:
    ArrayReplacer(Program& program, bool may_copy)
        : program_(program), emit_(program), may_copy_(may_copy) {}

    void add(Statements statements, Copies copies) {
        for (Statement& statement : statements) {
            if (!may_copy_ && has_dynamic_index(statement)) {
                add_selection(statement);
                continue;
            }
            const Arrays stored = Effects(statement).stored;
            if (std::ranges::any_of(stored,
                                    [&](std::uint32_t array) { return is_of_run(array); })) {
                copies.clear();
            } else if (may_copy_ && (is_load(statement) || is_loop(statement))) {
                for (const std::uint32_t array : indexed_at_run_time(statement)) {
                    add_copy(array, copies);
                }
            }
            if (has_dynamic_index(statement)) {
                statement.target = copies.at(statement.target);
            } else if (is_access(statement) && is_of_run(statement.target)) {
                statement = as_copy(statement);
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list), copies); });
        }
    }

private:
    bool is_of_run(std::uint32_t array) const { return program_.arrays[array].is_of_run; }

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

    bool has_dynamic_index(const Statement& statement) const {
        return is_load(statement) && is_of_run(statement.target) &&
               !emit_.known(statement.operands[0]);
    }

    Arrays indexed_at_run_time(const Statement& outer) const {
        Arrays arrays;
        const auto note = [&](const Statement& statement, bool /*in_loop*/) {
            if (has_dynamic_index(statement)) {
                arrays.insert(statement.target);
            }
        };
        note(outer, false);
        for_each_statement(outer.body, note);
        return arrays;
    }

    void add_selection(const Statement& load) {
        const auto read = [&](std::uint32_t element) {
            return emit_.compute(Op::copy, {variable_for(load.target, element)});
        };
        Value chosen = read(0);
        for (std::uint32_t element = 1; element < program_.arrays[load.target].length; ++element) {
            const Value is_wanted =
                emit_.compute(Op::iequal, {load.operands[0], emit_.integer(element)});
            chosen = emit_.compute(Op::select, {is_wanted, read(element), chosen});
        }
        emit_.set(load.results[0], Op::copy, {chosen});
    }

    /// Copies share their memory where they can, since some drivers pay for all that is declared.
    void add_copy(std::uint32_t array, Copies& copies) {
        if (copies.contains(array)) {
            return;
        }
        const Scalar type = program_.arrays[array].type;
        const auto length = static_cast<std::uint32_t>(program_.arrays[array].length);
        const auto [memory, is_new] = memory_.try_emplace({copies.size(), type});
        if (is_new) {
            memory->second = emit_.add_array({Space::local, "copy", type, length});
        }
        const std::uint32_t copy = copies[array] = memory->second;
        program_.arrays[copy].length =
            std::max<std::uint64_t>(program_.arrays[copy].length, length);
        for (std::uint32_t element = 0; element < length; ++element) {
            const Value value = emit_.compute(Op::copy, {variable_for(array, element)});
            emit_.append({.kind = Statement::Kind::store,
                          .target = copy,
                          .operands = {emit_.integer(element), value}});
        }
    }

    Program& program_;
    Emitter emit_;
    bool may_copy_;
    std::map<std::pair<std::size_t, Scalar>, std::uint32_t> memory_;  // For each nth copy.
    std::map<std::pair<std::uint32_t, Bits>, Value> variables_;       // By array and index.
};

}  // namespace

void keep_arrays_in_registers(Program& program, bool may_copy) {
    ArrayReplacer replacer(program, may_copy);
    replacer.add(std::exchange(program.body, {}), {});
}

}  // namespace polyglaze::ir
