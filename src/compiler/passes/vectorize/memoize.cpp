#include "compiler/passes/vectorize/memoize.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/emitter.hpp"
#include "compiler/passes/simplify/effects.hpp"
#include "compiler/passes/vectorize/repetition.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// A table holds this many scalars or vectors. Only the part that is used takes up the cache.
constexpr std::uint32_t table_entries = 4096;

/// The most elements of the tables for one direction, which bounds a thread's scratch memory.
constexpr std::uint64_t max_table_elements = 4 << 20;

/// Tables as long as a row take up the cache, and must save this many instructions for each vector.
constexpr std::uint64_t min_saved_vector_work = 12;

void rename_values(Statement& statement, const std::map<Value, Value>& names) {
    for (Values* values : {&statement.operands, &statement.results}) {
        for (Value& value : *values) {
            value = names.contains(value) ? names.at(value) : value;
        }
    }
    for (Statements* list : {&statement.body, &statement.otherwise}) {
        for (Statement& nested : *list) {
            rename_values(nested, names);
        }
    }
}

/// Rewrites one region. Neighboring statements that replaying skips are gathered into a *group*:
///
///     if (!replays) { cursor = min(cursor, table_entries); group; table[cursor] = result; }
///     result = table[cursor++];
class Recorder {
public:
    Recorder(Program& program, Emitter& emit, const DefUse& def_use, const Repetition& repetition)
        : program_(program), emit_(emit), def_use_(def_use), repetition_(repetition) {}

    /// Returns the statements that must run before the region's first run.
    Statements rewrite(Statements& region) {
        Statements body = emit_.nested([&] { add(region); });
        region = emit_.nested([&] {
            for (const Value cursor : cursors_) {
                emit_.set(cursor, Op::copy, {emit_.integer(0)});
            }
            emit_.append_all(std::move(body));
            Value fits = emit_.boolean(true);
            for (const Value cursor : cursors_) {
                const Value overflow = emit_.integer(table_entries + 1);
                fits = emit_.logical_and(fits, emit_.compute(Op::uless, {cursor, overflow}));
            }
            emit_.set(replays_, Op::copy, {fits});
        });
        return emit_.nested([&] {
            for (const Value variable : cleared_) {
                emit_.set(variable, Op::copy, {emit_.constant(emit_.type(variable), 0)});
            }
        });
    }

private:
    /// Statements that wait to be appended.
    struct Pending {
        Statements statements;
        Effects effects;

        void push(Statement statement) {
            effects.add(statement);
            statements.push_back(std::move(statement));
        }
    };

    /// The statements of a list that have not been appended yet, in the order in which they will
    /// be.
    struct Schedule {
        Pending group;
        Pending derived;  ///< Cheap computations on the group's results. The group has copies.
        Pending rest;
    };

    bool may_pass(const Statement& statement, const Pending& pending) const {
        return Effects(statement).commutes_with(pending.effects, program_);
    }

    bool is_plain_computation(const Statement& statement) const {
        const auto is_variable = [this](Value value) { return def_use_.is_variable(value); };
        return statement.kind == Kind::compute && !is_variable(statement.results[0]) &&
               std::ranges::none_of(statement.operands, is_variable);
    }

    void flush(Schedule& schedule) {
        add_group(std::move(schedule.group), schedule.derived.effects.set);
        emit_.append_all(std::move(schedule.derived.statements));
        emit_.append_all(std::move(schedule.rest.statements));
        schedule = {};
    }

    /// Repeated statements move ahead of the others where they can, so that groups are few.
    void place_repeated(Statement& statement, Schedule& schedule) {
        const bool may_advance = may_pass(statement, schedule.rest);
        if (repetition_.is_skipped(statement)) {
            if (!may_advance) {
                flush(schedule);
            }
            schedule.group.push(std::move(statement));
        } else if (may_advance && may_pass(statement, schedule.group)) {
            emit_.append(std::move(statement));
        } else if (may_advance && is_plain_computation(statement)) {
            schedule.group.push(statement);
            schedule.derived.push(std::move(statement));
        } else {
            schedule.rest.push(std::move(statement));
        }
    }

    void add(Statements& statements) {
        Schedule schedule;
        for (Statement& statement : statements) {
            if (repetition_.is_repeated(statement)) {
                place_repeated(statement, schedule);
            } else {
                statement.body = emit_.nested([&] { add(statement.body); });
                statement.otherwise = emit_.nested([&] { add(statement.otherwise); });
                schedule.rest.push(std::move(statement));
            }
            if (schedule.group.statements.empty()) {
                flush(schedule);
            }
        }
        flush(schedule);
    }

    /// Gives new names to the values that the group alone sets, and returns them by their old ones.
    std::map<Value, Value> rename_results(Pending& group) {
        std::map<Value, Value> names;
        for (const Value value : group.effects.set) {
            if (def_use_.definition_count(value) == 1) {
                names[value] = emit_.add_value(ValueInfo(program_.values[value]));
            } else {
                cleared_.insert(value);
            }
        }
        for (Statement& statement : group.statements) {
            rename_values(statement, names);
        }
        return names;
    }

    /// A result that only later groups read becomes a variable, which replaying leaves unset.
    void pass_on_results(Statements& group, const std::map<Value, Value>& names) {
        std::map<Value, std::size_t> own_uses;
        for_each_statement(group, [&](const Statement& statement, bool) {
            std::ranges::for_each(statement.operands, [&](Value operand) { ++own_uses[operand]; });
        });
        for (const auto& [value, name] : names) {
            if (!repetition_.recorded().contains(value) &&
                own_uses[name] < def_use_.use_count(value)) {
                group.push_back({Kind::compute, Op::copy, 0, {value}, {name}});
                cleared_.insert(value);
            }
        }
    }

    Value index_at(Value cursor, std::uint32_t lanes) {
        return lanes == 1 ? emit_.compute(Op::copy, {cursor})
                          : emit_.compute(Op::imul, {cursor, emit_.integer(lanes)});
    }

    /// Adds a table for a value, and appends the store of `computed`. Returns the table's index.
    std::uint32_t record(Value computed, Value cursor) {
        const ValueInfo info = program_.values[computed];
        const auto table = static_cast<std::uint32_t>(program_.arrays.size());
        program_.arrays.push_back(
            {Space::shared, "memo", info.type, std::uint64_t{table_entries + 1} * info.lanes});
        const Value index = index_at(cursor, info.lanes);
        if (info.is_vector()) {
            emit_.append(
                {Kind::vector_store, Op::copy, table, {}, {index, emit_.boolean(true), computed}});
        } else {
            emit_.append({Kind::store, Op::copy, table, {}, {index, computed}});
        }
        return table;
    }

    void add_group(Pending group, const std::set<Value>& derived) {
        if (group.statements.empty()) {
            return;
        }
        std::map<Value, Value> names = rename_results(group);
        std::erase_if(names, [&](const auto& name) { return derived.contains(name.first); });
        pass_on_results(group.statements, names);
        std::erase_if(names, [this](const auto& name) {
            return !repetition_.recorded().contains(name.first);
        });
        if (names.empty()) {
            // Mere copies are not worth a test, and do no harm if their operands are stale.
            const bool is_free = instruction_count(group.statements) == 0;
            emit_.branch(is_free ? emit_.boolean(false) : replays_, {},
                         std::move(group.statements));
            return;
        }
        const Value cursor = cursors_.emplace_back(emit_.variable(Scalar::i32));
        std::map<Value, std::uint32_t> tables;
        emit_.branch(replays_, {}, emit_.nested([&] {
            const Value last = emit_.integer(table_entries);
            emit_.set(cursor, Op::copy, {emit_.compute(Op::umin, {cursor, last})});
            emit_.append_all(std::move(group.statements));
            for (const auto& [value, name] : names) {
                tables[value] = record(name, cursor);
            }
        }));
        for (const auto& [value, table] : tables) {
            const std::uint32_t lanes = program_.values[value].lanes;
            const Kind kind = lanes > 1 ? Kind::vector_load : Kind::load;
            emit_.append({kind, Op::copy, table, {value}, {index_at(cursor, lanes)}});
        }
        emit_.set(cursor, Op::copy, {emit_.compute(Op::iadd, {cursor, emit_.integer(1)})});
    }

    Program& program_;
    Emitter& emit_;
    const DefUse& def_use_;
    const Repetition& repetition_;
    Value replays_ = emit_.variable(Scalar::boolean);
    Values cursors_;
    std::set<Value> cleared_{replays_};  // The variables that start at zero.
};

/// Memoizes in one direction: across rows, where the region is a whole vector loop and the
/// outermost loop repeats it, or across a row's vectors, where the region is that loop's body.
using DefinitionCounts = std::unordered_map<Value, std::size_t>;

DefinitionCounts count_definitions(const Statements& statements) {
    DefinitionCounts counts;
    for_each_statement(statements, [&](const Statement& statement, bool) {
        std::ranges::for_each(statement.results, [&](Value value) { ++counts[value]; });
    });
    return counts;
}

/// The values that a region uses, and that the loop around it also sets outside the region.
std::set<Value> set_elsewhere(const Statements& region, const DefinitionCounts& in_loop) {
    DefinitionCounts own = count_definitions(region);
    std::set<Value> values;
    const auto check = [&](Value value) {
        if (const auto all = in_loop.find(value);
            all != in_loop.end() && all->second > own[value]) {
            values.insert(value);
        }
    };
    for_each_statement(region, [&](const Statement& statement, bool) {
        std::ranges::for_each(statement.operands, check);
        std::ranges::for_each(statement.results, check);
    });
    return values;
}

class Memoizer {
public:
    Memoizer(Program& program, const std::set<std::uint32_t>& vector_loops)
        : program_(program), def_use_(program), emit_(program), vector_loops_(vector_loops) {}

    void across_rows(Statements& statements) {
        rebuild(statements, [this](Statement& statement) {
            if (is_loop(statement)) {
                across_rows_of(statement.body, count_definitions(statement.body));
            } else {
                across_rows(statement.body);
                across_rows(statement.otherwise);
            }
        });
    }

    void across_vectors(Statements& statements) {
        rebuild(statements, [this](Statement& statement) {
            if (!is_vector_loop(statement)) {
                across_vectors(statement.body);
                across_vectors(statement.otherwise);
                return;
            }
            // A value that is also set before the loop may be carried from one vector to the next.
            std::set<Value> carried;
            for (const auto& [value, count] : count_definitions(statement.body)) {
                if (count < def_use_.definition_count(value)) {
                    carried.insert(value);
                }
            }
            memoize_region(statement.body, carried);
        });
    }

private:
    /// Visits each statement. What the visit appends goes before that statement.
    void rebuild(Statements& statements, const std::function<void(Statement&)>& visit) {
        Statements old = std::exchange(statements, {});
        Statements rebuilt = emit_.nested([&] {
            for (Statement& statement : old) {
                visit(statement);
                emit_.append(std::move(statement));
            }
        });
        statements = std::move(rebuilt);
    }

    bool is_vector_loop(const Statement& statement) const {
        return is_loop(statement) && vector_loops_.contains(statement.target);
    }

    /// A vector loop is the last statement of the block that it leaves.
    void across_rows_of(Statements& statements, const DefinitionCounts& in_loop) {
        for (Statement& statement : statements) {
            if (statement.kind != Kind::block || statement.body.empty() ||
                !is_vector_loop(statement.body.back())) {
                across_rows_of(statement.body, in_loop);
                across_rows_of(statement.otherwise, in_loop);
                continue;
            }
            Statements region;
            region.push_back(std::exchange(statement, {.kind = Kind::block}));
            statement.target = emit_.new_label();
            // Scalar work alone is better left to `across_vectors`, whose tables are smaller.
            const std::set<Value> changing = set_elsewhere(region, in_loop);
            const Repetition vectors(program_, region, changing, Repetition::Work::vector);
            if (vectors.saved_work() >= min_saved_vector_work) {
                memoize_region(region, changing);
            }
            statement.body = std::move(region);
        }
    }

    /// Appends the statements that must run before the loop that repeats the region.
    void memoize_region(Statements& region, const std::set<Value>& changing) {
        const Repetition repetition(program_, region, changing, Repetition::Work::all);
        std::uint64_t elements = table_elements_;
        for (const Value value : repetition.recorded()) {
            elements += std::uint64_t{table_entries} * program_.values[value].lanes;
        }
        if (elements > table_elements_ && elements <= max_table_elements) {
            table_elements_ = elements;
            emit_.append_all(Recorder(program_, emit_, def_use_, repetition).rewrite(region));
        }
    }

    Program& program_;
    DefUse def_use_;
    Emitter emit_;
    const std::set<std::uint32_t>& vector_loops_;
    std::uint64_t table_elements_ = 0;
};

}  // namespace

void memoize(Program& program, const std::set<std::uint32_t>& vector_loops) {
    Memoizer(program, vector_loops).across_rows(program.body);
    Memoizer(program, vector_loops).across_vectors(program.body);
}

}  // namespace polyglaze::ir
