#include "compiler/ir/verifier.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <cstdio>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/fail.hpp"
#include "compiler/ir/printer.hpp"
#include "compiler/ir/subgroups.hpp"
#include "os/environment.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

bool is_vector_access(const Statement& access) {
    return access.kind == Kind::vector_load || access.kind == Kind::vector_store;
}

/// Raises the error for a broken rule.
class Diagnostics {
public:
    Diagnostics(const Program& program, std::string_view step) : program_(program), step_(step) {}

    /// Later messages quote this statement, if it is not null.
    void point_at(const Statement* statement) { statement_ = statement; }

    void require(bool holds, std::string_view problem) const {
        if (!holds) {
            base::fail(ErrorCode::internal, "the IR is invalid after {}: {}{}", step_, problem,
                       statement_ == nullptr ? "" : ", in `" + print(program_, *statement_) + "`");
        }
    }

private:
    const Program& program_;
    std::string_view step_;
    const Statement* statement_ = nullptr;
};

/// Checks the rules that concern one declaration or one statement alone.
class TypeChecker : Diagnostics {
public:
    TypeChecker(const Program& program, std::string_view step)
        : Diagnostics(program, step), program_(program) {}

    void check() {
        require(std::ranges::min(program_.group_size) > 0, "the work group is empty");
        for (const ValueInfo& value : program_.values) {
            check_value(value);
        }
        for (const Array& array : program_.arrays) {
            check_array(array);
        }
        for_each_statement(program_.body, [this](const Statement& statement, bool) {
            check_references(statement);
            check_statement(statement);
            check_lanes(statement);
        });
    }

private:
    Scalar type_of(Value value) const { return program_.values[value].type; }
    bool is_vector(Value value) const { return program_.values[value].is_vector(); }

    bool has_vector(std::span<const Value> values) const {
        return std::ranges::any_of(values, [this](Value value) { return is_vector(value); });
    }

    bool all_have_type(std::span<const Value> values, Scalar type) const {
        return std::ranges::all_of(values, [&](Value value) { return type_of(value) == type; });
    }

    void check_value(const ValueInfo& value) const {
        require(std::has_single_bit(value.lanes) && value.lanes <= max_lanes,
                "the number of lanes is no power of two within the limit");
        if (value.constant) {
            require(!value.is_vector(), "a constant is a vector");
            require(truncate(value.type, *value.constant) == *value.constant,
                    "a constant does not fit its type");
        }
    }

    void check_array(const Array& array) const {
        require(array.contents.size() == (array.space == Space::constant ? array.length : 0),
                "an array's contents do not match its length");
    }

    void check_references(const Statement& statement) {
        point_at(nullptr);
        const auto exists = [this](Value value) { return value < program_.values.size(); };
        require(std::ranges::all_of(statement.operands, exists) &&
                    std::ranges::all_of(statement.results, exists),
                "a statement refers to a value that does not exist");
        point_at(&statement);
        require(!is_access(statement) || statement.target < program_.arrays.size(),
                "the array does not exist");
    }

    void require_counts(const Statement& statement, std::size_t results,
                        std::size_t operands) const {
        require(statement.results.size() == results, "wrong number of results");
        require(statement.operands.size() == operands, "wrong number of operands");
    }

    void check_statement(const Statement& statement) const {
        const bool is_branch = statement.kind == Kind::branch;
        require(
            (statement.body.empty() || is_branch || has_label(statement) || is_loop(statement)) &&
                (statement.otherwise.empty() || is_branch),
            "such a statement has no nested statements");
        if (statement.kind == Kind::compute) {
            require_counts(statement, 1, info(statement.op).types.operand_count);
            check_operation_types(statement);
            check_operation_widths(statement);
        } else if (is_access(statement)) {
            check_access(statement);
        } else if (statement.kind == Kind::subgroup) {
            require(is_well_typed_subgroup_statement(program_, statement),
                    "the operands or results do not suit the subgroup operation");
        } else if (statement.kind == Kind::parallel_loop) {
            check_parallel_loop(statement);
        } else {
            require_counts(statement, 0, is_branch ? 1 : 0);
            require(all_have_type(statement.operands, Scalar::boolean) &&
                        !has_vector(statement.operands),
                    "a condition must be a scalar boolean");
        }
    }

    void check_lanes(const Statement& statement) const {
        const auto fits = [this, lanes = lanes_of(program_, statement)](Value value) {
            return !is_vector(value) || program_.values[value].lanes == lanes;
        };
        require(std::ranges::all_of(statement.operands, fits) &&
                    std::ranges::all_of(statement.results, fits),
                "the vectors differ in their number of lanes");
    }

    void check_parallel_loop(const Statement& loop) const {
        require_counts(loop, 1, loop.operands.size() == 3 ? 3 : 2);
        require(all_have_type(loop.operands, Scalar::i32) &&
                    all_have_type(loop.results, Scalar::i32) && lanes_of(program_, loop) == 1,
                "a parallel loop counts with a scalar i32");
        for_each_statement(loop.body, [this](const Statement& inner, bool) {
            require(inner.kind != Kind::parallel_loop && inner.kind != Kind::barrier,
                    "a parallel loop holds a barrier or another parallel loop");
        });
    }

    void check_operation_types(const Statement& statement) const {
        const OpInfo& operation = info(statement.op);
        std::optional<Scalar> tied_type;
        const auto obeys = [&](Value value, const TypeRule& rule) {
            const Scalar type = type_of(value);
            if (rule.is_tied && !tied_type) {
                tied_type = type;
            }
            return rule.allowed.contains(type) && (!rule.is_tied || tied_type == type);
        };
        for (std::size_t i = 0; i < statement.operands.size(); ++i) {
            require(obeys(statement.operands[i], operation.types.operands.at(i)),
                    "an operand has the wrong type");
        }
        const Value result = statement.results[0];
        require(obeys(result, operation.types.result), "the result has the wrong type");
        require(!operation.has(OpInfo::keeps_size) ||
                    size_of(type_of(result)) == size_of(type_of(statement.operands[0])),
                "the result must have the operand's size");
    }

    /// A scalar operand of a vector operation stands for the same value in every lane.
    void check_operation_widths(const Statement& statement) const {
        const OpInfo& operation = info(statement.op);
        const bool gives_vector = is_vector(statement.results[0]);
        if (operation.has(OpInfo::reduces)) {
            require(!gives_vector && has_vector(statement.operands),
                    "a reduction makes a scalar from a vector");
        } else {
            require(
                gives_vector || (!statement.operands.empty() && !has_vector(statement.operands)),
                "the result must be a vector");
        }
    }

    /// The number of leading operands that say where to access: the index, with an offset, a mask
    /// or a row. A row may be followed by whether the texel has any weight.
    static std::size_t address_length(const Statement& access, const Array& array) {
        if (array.space == Space::texture && access.operands.size() == 3) {
            return 3;
        }
        const bool has_offset = access.kind == Kind::vector_load && access.operands.size() == 2;
        return has_offset || access.kind == Kind::vector_store || array.space == Space::texture ? 2
                                                                                                : 1;
    }

    void check_access(const Statement& access) const {
        const Array& array = program_.arrays[access.target];
        const std::size_t address = address_length(access, array);
        require(access.operands.size() >= address, "wrong number of operands");
        const auto data = std::span(access.operands).subspan(address);
        std::size_t run = 1;
        if (is_load(access)) {
            run = access.results.size();
            require_counts(access, run, address);
        } else if (is_store(access)) {
            run = data.size();
            require_counts(access, 0, address + run);
        } else {
            check_atomic(access, array);
        }
        require(run >= 1 && run <= max_run_length && (run != 3 || is_vector_access(access)),
                "the run has an impossible length");
        const auto moves = [&](Scalar type) {
            return all_have_type(access.results, type) && all_have_type(data, type);
        };
        const bool has_samples =
            array.space == Space::buffer && (array.type == Scalar::i8 || array.type == Scalar::i16);
        require(moves(array.type) || (has_samples && moves(Scalar::i32)),
                "the data must have the array's type");
        check_address(access, array, run);
        check_space(access, array, run);
        check_access_widths(access);
    }

    void check_atomic(const Statement& atomic, const Array& array) const {
        require_counts(atomic, 1, atomic.op == Op::select ? 3 : 2);
        const OpInfo& operation = info(atomic.op);
        require(
            operation.has(OpInfo::atomic) && operation.types.result.allowed.contains(array.type),
            "the operation has no atomic form");
        require(size_of(array.type) >= 4 &&
                    (array.space == Space::shared || array.space == Space::buffer),
                "atomics work on 32 or 64 bits in buffers and shared memory");
    }

    void check_address(const Statement& access, const Array& array, std::size_t run) const {
        require(type_of(access.operands[0]) == Scalar::i32, "an index must be an i32");
        const std::size_t length = address_length(access, array);
        require(length < 3 || type_of(access.operands[2]) == Scalar::boolean,
                "a texel's third operand must be a boolean");
        if (length >= 2) {
            const Scalar second = is_load(access) ? Scalar::i32 : Scalar::boolean;
            require(type_of(access.operands[1]) == second, "an operand has the wrong type");
        }
        const std::optional<Bits> index = program_.values[access.operands[0]].constant;
        require(!index || array.length == 0 ||
                    *index * (is_vector_access(access) ? 1 : run) + run <= array.length,
                "the index is out of range");
    }

    void check_space(const Statement& access, const Array& array, std::size_t run) const {
        const bool is_read_only = never_changes(array.space) || array.space == Space::texture;
        require(is_load(access) ? array.space != Space::target : !is_read_only,
                "the array's space does not allow this access");
        if (array.space == Space::texture || array.space == Space::target) {
            require(run == 4, "a texel has four components");
        } else if (array.space != Space::buffer && array.space != Space::shared) {
            require(run == 1, "the array's space allows only single scalars");
        }
        require(array.space != Space::uniform || array.type == Scalar::boolean ||
                    size_of(array.type) == 4,
                "a uniform holds booleans or 32-bit numbers");
    }

    void check_access_widths(const Statement& access) const {
        if (!is_vector_access(access)) {
            require(!has_vector(access.operands) && !has_vector(access.results),
                    "a scalar access cannot take or give a vector");
            return;
        }
        require(lanes_of(program_, access) > 1, "a vector access has no vector");
        require(is_store(access) || access.operands.size() == 1 ||
                    (is_vector(access.operands[0]) && !is_vector(access.operands[1])),
                "only a gather has an offset, which is a scalar");
        require(std::ranges::all_of(access.results, [&](Value value) { return is_vector(value); }),
                "the result must be a vector");
    }

    const Program& program_;
};

/// Checks labels, and where values are set and read.
class FlowChecker : Diagnostics {
public:
    FlowChecker(const Program& program, std::string_view step)
        : Diagnostics(program, step),
          program_(program),
          is_set_(program.values.size()),
          was_set_(program.values.size()),
          was_computed_(program.values.size()) {}

    void check(const Statements& statements) {
        for (const Statement& statement : statements) {
            point_at(&statement);
            check_operands(statement);
            check_results(statement);
            if (statement.kind == Kind::branch) {
                check_branch(statement);
            } else if (has_label(statement)) {
                check_block_or_loop(statement);
            } else if (statement.kind == Kind::jump) {
                check_jump(statement);
            } else if (statement.kind == Kind::parallel_loop) {
                check_iteration(statement);
            }
        }
    }

private:
    using ValueSet = boost::dynamic_bitset<>;

    void check_operands(const Statement& statement) const {
        for (const Value operand : statement.operands) {
            const ValueInfo& value = program_.values[operand];
            const bool is_updated = std::ranges::count(statement.results, operand) > 0;
            const bool is_defined =
                value.is_vector() ? was_set_[operand] || is_updated : is_set_[operand];
            require(value.constant || is_defined, "an operand is not set on every path to here");
        }
    }

    void check_results(const Statement& statement) {
        for (const Value result : statement.results) {
            const ValueInfo& value = program_.values[result];
            require(!value.constant, "a constant is set");
            was_computed_[result] |= !is_copy(statement);
            require(value.is_vector() || !was_set_[result] || !was_computed_[result],
                    "a value is set twice, and not only by copies");
            was_set_.set(result);
            is_set_.set(result);
        }
    }

    void check_branch(const Statement& branch) {
        ValueSet other = is_set_;
        check(branch.body);
        is_set_.swap(other);
        check(branch.otherwise);
        is_set_ &= other;
    }

    /// One visit suffices for a loop, since later iterations find only more values set.
    void check_block_or_loop(const Statement& statement) {
        require(labels_.insert(statement.target).second, "the label is defined twice");
        const auto jumps = open_labels_.try_emplace(statement.target).first;
        check(statement.body);
        if (statement.kind == Kind::loop) {
            mark_unreachable();
        } else if (jumps->second) {
            is_set_ &= *jumps->second;
        }
        open_labels_.erase(jumps);
    }

    void check_iteration(const Statement& parallel_loop) {
        const ValueSet before = is_set_;
        for_each_statement(parallel_loop.body, [&](const Statement& inner, bool) {
            const auto was_set = [this](Value value) { return was_set_[value]; };
            require(std::ranges::none_of(inner.results, was_set),
                    "a parallel loop sets a variable from outside it");
        });
        auto outer_labels = std::exchange(open_labels_, {});
        check(parallel_loop.body);
        open_labels_ = std::move(outer_labels);
        is_set_ = before;
        is_set_.reset(parallel_loop.results[0]);
    }

    void check_jump(const Statement& jump) {
        const auto label = open_labels_.find(jump.target);
        require(label != open_labels_.end(), "no enclosing block or loop has the label");
        std::optional<ValueSet>& at_jumps = label->second;
        at_jumps = at_jumps ? *at_jumps & is_set_ : is_set_;
        mark_unreachable();
    }

    /// No path leads here, so every value is set on all paths that do.
    void mark_unreachable() { is_set_.set(); }

    const Program& program_;
    ValueSet is_set_;        // On every path to the current statement.
    ValueSet was_set_;       // By any earlier statement.
    ValueSet was_computed_;  // By an earlier statement that is not a copy.
    std::set<std::uint32_t> labels_;

    // For each enclosing label, the values that were set at every jump to it so far.
    std::map<std::uint32_t, std::optional<ValueSet>> open_labels_;
};

}  // namespace

void verify(const Program& program, std::string_view step) {
    TypeChecker(program, step).check();
    FlowChecker(program, step).check(program.body);
}

void checkpoint(const Program& program, std::string_view step) {
    static const bool prints = os::environment("POLYGLAZE_PRINT_IR").value_or("0") != "0";
    static const bool verifies = os::environment("POLYGLAZE_VERIFY_IR").value_or("0") != "0";
    if (prints) {
        fmt::print(stderr, "; After {}\n{}\n", step, print(program));
    }
    if (verifies) {
        verify(program, step);
    }
}

}  // namespace polyglaze::ir
