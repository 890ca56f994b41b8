#include "compiler/passes/narrow/byte_tables.hpp"

#include <algorithm>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/narrow/table_writer.hpp"

namespace polyglaze::ir {
namespace byte_tables {
namespace {

using Kind = Statement::Kind;
using Slice = ByteDependence::Slice;

/// More tables would crowd the first-level cache, and LLVM's time grows with their number squared.
constexpr std::size_t max_tables = 64;

// Costs are in simple operations on a register of floats, for as many values as that holds.

/// How much more an operation costs for each loop of the slice around it.
constexpr double cost_factor_of_loop = 4;

/// A lookup is a few permutations on the CPUs that have 32 registers, AVX-512 and NEON, if the
/// table fits those. Others need many for bytes, and a load for each lane of anything wider.
double cost_of_lookup(Scalar type, const VectorRegisters& registers) {
    if (type == Scalar::i8) {
        return registers.count >= 32 ? 3 : 12;
    }
    if (registers.words >= 16) {
        return type == Scalar::i16 ? 6 : 24;
    }
    return 4.0 * registers.words;
}

/// Chooses the statements whose results become tables.
class TableChooser {
public:
    TableChooser(const Program& program, const ByteDependence& bytes,
                 const VectorRegisters& registers)
        : program_(program), bytes_(bytes), registers_(registers) {
        const DefUse def_use(program);
        std::set<Value> considered;
        for_each_statement(program.body, [&](const Statement& user, bool) {
            for (const Value operand : user.operands) {
                const Statement* definition = def_use.definition(operand);
                if (definition != nullptr && ends_at(operand, user) &&
                    tabulated_.size() < max_tables && considered.insert(operand).second) {
                    consider(*definition);
                }
            }
        });
        // One table's control flow would decide whether another's entries are stored.
        std::erase_if(tabulated_, [this](const Statement* next) { return lies_in(*next, all_); });
    }

    const Slice& tabulated() const { return tabulated_; }

    /// The statements that it takes to fill all the tables.
    const Slice& slices() const { return all_; }

private:
    /// Whether the operand is a function of a byte, and what the user makes of it is not.
    bool ends_at(Value operand, const Statement& user) const {
        const std::optional<Value> byte = bytes_.byte_of(operand);
        return byte && program_.values[operand].type != Scalar::boolean &&
               (user.results.empty() || bytes_.byte_of(user.results[0]) != byte);
    }

    bool lies_in(const Statement& statement, const Slice& slice) const {
        return std::ranges::any_of(bytes_.ancestors_of(statement),
                                   [&](const Statement* outer) { return slice.contains(outer); });
    }

    /// The table is filled for all bytes, and whatever conditions surround the slice. So a loop of
    /// it might never end, unless every pixel runs it, and for as long as every other.
    bool is_sure_to_end(const Statement& loop, const Slice& slice) const {
        const auto ancestors = bytes_.ancestors_of(loop);
        const auto is_outside = [&](const Statement* outer) { return !slice.contains(outer); };
        const auto first_inside = std::ranges::find_if_not(ancestors, is_outside);
        const Statement& outermost = first_inside == ancestors.end() ? loop : **first_inside;
        const auto around = bytes_.ancestors_of(outermost);
        return !around.empty() && around.back()->kind == Kind::parallel_loop &&
               bytes_.has_uniform_control(outermost);
    }

    double cost_of(const Statement& statement, const Slice& slice) const {
        if (statement.results.empty() || !bytes_.byte_of(statement.results[0])) {
            return 0;
        }
        const Scalar type = program_.values[statement.results[0]].type;
        double cost = static_cast<double>(instruction_count(statement) * size_of(type)) / 4;
        if (is_load(statement)) {
            const bool fits_registers = program_.arrays[statement.target].length <= 32;
            cost = fits_registers ? 1 : cost_of_lookup(type, registers_);
        }
        for (const Statement* outer : bytes_.ancestors_of(statement)) {
            cost *= is_loop(*outer) && slice.contains(outer) ? cost_factor_of_loop : 1;
        }
        return cost;
    }

    /// A table saves only the work that the earlier ones leave.
    void consider(const Statement& definition) {
        const Value value = definition.results[0];
        Slice slice = bytes_.slice_of(value, tabulated_);
        double cost = 0;
        for (const Statement* statement : slice) {
            if (statement->kind == Kind::loop && !is_sure_to_end(*statement, slice)) {
                return;
            }
            cost += cost_of(*statement, slice);
        }
        // A value inside a loop of its own slice is another one in each iteration.
        if (!lies_in(definition, slice) &&
            cost > cost_of_lookup(program_.values[value].type, registers_)) {
            tabulated_.insert(&definition);
            all_.merge(slice);
        }
    }

    const Program& program_;
    const ByteDependence& bytes_;
    VectorRegisters registers_;
    Slice tabulated_;
    Slice all_;
};

}  // namespace
}  // namespace byte_tables

void tabulate_byte_functions(Program& program, const VectorRegisters& registers) {
    const ByteDependence bytes(program);
    const byte_tables::TableChooser choice(program, bytes, registers);
    TablePlan plan{.slices = choice.slices()};
    for (const Statement* definition : choice.tabulated()) {
        plan.lookups[definition] = definition;
    }
    if (!plan.lookups.empty()) {
        program = with_tables(program, bytes, plan);
    }
}

}  // namespace polyglaze::ir
