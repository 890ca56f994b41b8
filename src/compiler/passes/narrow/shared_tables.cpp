#include "compiler/passes/narrow/shared_tables.hpp"

#include <algorithm>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/narrow/table_writer.hpp"
#include "compiler/passes/value_numbering/expressions.hpp"

namespace polyglaze::ir {
namespace shared_tables {
namespace {

using Kind = Statement::Kind;
using Slice = ByteDependence::Slice;
using value_numbering::Form;
using value_numbering::Id;

constexpr std::uint64_t table_bytes = byte_table_length * sizeof(std::uint32_t);
constexpr std::uint64_t max_tables = 8;

// Costs are in the units of `instruction_count`.

/// Random bytes make a lookup wait about three turns for the banks of shared memory.
constexpr double cost_of_lookup = 12;
constexpr double cost_of_barrier = 30;

/// How much more often a statement is taken to run for each loop around it.
constexpr double assumed_trip_count = 4;

/// With a copy for each of 32 banks, no lookups conflict. With 16 they take two turns, and with
/// fewer almost as many as with one.
constexpr std::array<std::uint32_t, 2> useful_copies{32, 16};

/// All the statements that compute one function, each of its own byte.
struct Function {
    std::vector<const Statement*> definitions;

    /// How often an invocation needs a result for something that is no such function.
    double uses = 0;
};

/// Numbers the expressions that have nothing but bytes, constants and uniforms in them. All bytes
/// count as the same.
class FunctionFinder {
public:
    FunctionFinder(const Program& program, const ByteDependence& bytes)
        : program_(program), bytes_(bytes), def_use_(program), ids_(program.values.size()) {
        for_each_statement(program.body, [this](const Statement& next, bool) { visit(next); });
    }

    /// A function comes after those that it is computed from.
    const std::map<Id, Function>& functions() const { return functions_; }

private:
    std::optional<Id> id_of(Value value) {
        const ValueInfo& info = program_.values[value];
        return info.constant ? expressions_.constant(info.type, *info.constant) : ids_[value];
    }

    std::optional<Id> numbered(const Statement& statement) {
        if (statement.results.size() != 1 || def_use_.is_variable(statement.results[0])) {
            return std::nullopt;
        }
        const Scalar type = program_.values[statement.results[0]].type;
        const auto op = static_cast<std::uint64_t>(statement.op);
        if (bytes_.widens_byte(statement)) {
            return expressions_.number({Form::computation, type, op});
        }
        const bool loads_invariant =
            is_load(statement) && (program_.arrays[statement.target].space == Space::uniform ||
                                   program_.arrays[statement.target].space == Space::constant);
        if (statement.kind != Kind::compute && !loads_invariant) {
            return std::nullopt;
        }
        value_numbering::Ids operands;
        for (const Value operand : statement.operands) {
            const std::optional<Id> id = id_of(operand);
            if (!id) {
                return std::nullopt;
            }
            operands.push_back(*id);
        }
        return loads_invariant ? expressions_.number({Form::load, type, statement.target, operands})
                               : expressions_.number({Form::computation, type, op, operands});
    }

    bool is_function(Value value) const { return ids_[value] && bytes_.byte_of(value); }

    void visit(const Statement& statement) {
        if (const std::optional<Id> id = numbered(statement)) {
            ids_[statement.results[0]] = id;
            if (is_function(statement.results[0])) {
                functions_[*id].definitions.push_back(&statement);
                return;
            }
        }
        for (const Value operand : statement.operands) {
            if (is_function(operand)) {
                count_use(without_packing(operand));
            }
        }
    }

    /// Each channel is shifted to another place, and all should share a table.
    Value without_packing(Value value) const {
        const Statement& definition = *def_use_.definition(value);
        const bool packs = definition.op == Op::shift_left || definition.op == Op::bit_and ||
                           definition.op == Op::convert_unsigned;
        return packs && is_function(definition.operands[0]) && !bytes_.widens_byte(definition)
                   ? without_packing(definition.operands[0])
                   : value;
    }

    void count_use(Value value) {
        if (!counted_.insert(value).second) {
            return;
        }
        double frequency = 1;
        for (const Statement* outer : bytes_.ancestors_of(*def_use_.definition(value))) {
            frequency *= is_loop(*outer) ? assumed_trip_count : 1;
        }
        functions_[ids_[value].value()].uses += frequency;
    }

    const Program& program_;
    const ByteDependence& bytes_;
    DefUse def_use_;
    value_numbering::Expressions expressions_;
    std::vector<std::optional<Id>> ids_;
    std::map<Id, Function> functions_;
    std::set<Value> counted_;
};

std::uint64_t shared_bytes_of(const Program& program) {
    std::set<std::uint32_t> arrays;
    std::uint64_t bytes = 0;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        if (is_access(statement) && arrays.insert(statement.target).second) {
            const Array& array = program.arrays[statement.target];
            bytes += array.space == Space::shared ? array.length * size_of(array.type) : 0;
        }
    });
    return bytes;
}

/// Whether a work group goes through shared memory again and again. It then lives long enough to
/// fill many copies, and has other uses for the time that conflicts would take.
bool has_barrier_in_loop(const Program& program) {
    bool is_found = false;
    for_each_statement(program.body, [&](const Statement& statement, bool is_in_loop) {
        is_found |= is_in_loop && statement.kind == Kind::barrier;
    });
    return is_found;
}

class TableChooser {
public:
    TableChooser(const Program& program, const ByteDependence& bytes)
        : program_(program), bytes_(bytes) {}

    TablePlan choose(const SharedMemory& memory) {
        const std::uint64_t used = shared_bytes_of(program_);
        const bool is_large_anyway = used > memory.preferred;
        const std::uint64_t most = is_large_anyway ? memory.limit : memory.preferred;
        const std::uint64_t room = (most - std::min(most, used)) / table_bytes;
        std::uint64_t count = 0;
        const FunctionFinder finder(program_, bytes_);
        for (const auto& [id, function] : finder.functions()) {
            if (count < std::min(room, max_tables) && pays(function)) {
                add_table(function);
                ++count;
            }
        }
        if (!is_large_anyway && has_barrier_in_loop(program_)) {
            const auto* copies = std::ranges::find_if(
                useful_copies, [&](std::uint32_t number) { return count * number <= room; });
            plan_.copies = copies != useful_copies.end() ? *copies : 1;
        }
        return std::move(plan_);
    }

private:
    double cost_of(const Slice& slice) const {
        std::uint64_t cost = 0;
        for (const Statement* statement : slice) {
            if (bytes_.byte_of(statement->results[0])) {
                cost += instruction_count(*statement);
            }
        }
        return static_cast<double>(cost);
    }

    /// A table saves only the work that the earlier ones leave.
    bool pays(const Function& function) const {
        const Value value = function.definitions.front()->results[0];
        const Scalar type = program_.values[value].type;
        if (function.uses == 0 || (type != Scalar::f32 && type != Scalar::i32)) {
            return false;
        }
        const Slice whole = bytes_.slice_of(value, {});
        if (std::ranges::any_of(whole,
                                [](const Statement* next) { return next->results.empty(); })) {
            return false;  // It has control flow.
        }
        const auto [width, height, depth] = program_.group_size;
        const double entries = std::max(1.0, 1.0 * byte_table_length / (width * height * depth));
        const double saving = cost_of(bytes_.slice_of(value, tabulated_)) - cost_of_lookup;
        return function.uses * saving > entries * cost_of(whole) + cost_of_barrier;
    }

    void add_table(const Function& function) {
        const Statement* first = function.definitions.front();
        plan_.slices.merge(bytes_.slice_of(first->results[0], {}));
        for (const Statement* definition : function.definitions) {
            plan_.lookups[definition] = first;
            tabulated_.insert(definition);
        }
    }

    const Program& program_;
    const ByteDependence& bytes_;
    Slice tabulated_;
    TablePlan plan_{.is_filled_together = true};
};

}  // namespace
}  // namespace shared_tables

void tabulate_in_shared_memory(Program& program, const SharedMemory& memory) {
    const ByteDependence bytes(program);
    const TablePlan plan = shared_tables::TableChooser(program, bytes).choose(memory);
    if (!plan.lookups.empty()) {
        program = with_tables(program, bytes, plan);
    }
}

}  // namespace polyglaze::ir
