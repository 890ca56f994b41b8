#include "compiler/passes/coarsen.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

bool is_access_to(Space space, const Statement& statement, const Program& program) {
    return is_access(statement) && program.arrays[statement.target].space == space;
}

/// Whether it accesses an array of which each row has its own.
bool is_private_access(const Statement& statement, const Program& program) {
    return is_access_to(Space::local, statement, program) &&
           !program.arrays[statement.target].is_of_run;
}

bool loads_row_number(const Statement& statement, const Program& program) {
    return is_access_to(Space::invocation_id, statement, program) &&
           program.values[statement.operands[0]].constant == 1;
}

/// Finds the values that differ between rows, and the statements inside which the rows' control
/// flow can diverge. Each affects the other, so the analysis iterates to a fixed point.
class RowDivergence {
public:
    explicit RowDivergence(const Program& program)
        : program_(program), varies_(program.values.size()) {
        while (std::exchange(changed_, false)) {
            Exits ignored;
            visit(program.body, false, ignored);
        }
    }

    bool varies(Value value) const { return varies_[value]; }

    /// Whether each row needs its own copy of the statement, and of all that is nested in it.
    bool is_per_row(const Statement& statement) const {
        const auto any_varies = [&](const Values& values) {
            return std::ranges::any_of(values, [&](Value value) { return varies(value); });
        };
        return any_varies(statement.operands) || any_varies(statement.results) ||
               statement.kind == Kind::atomic || is_private_access(statement, program_) ||
               loads_row_number(statement, program_) || divergent_constructs_.contains(&statement);
    }

private:
    /// The labels outside a statement that are the targets of jumps inside it.
    struct Exits {
        std::set<std::uint32_t> all;
        std::set<std::uint32_t> divergent;  // Those that only some rows may jump to.
    };

    void visit(const Statements& statements, bool is_in_one_row, Exits& outer) {
        for (const Statement& statement : statements) {
            const bool per_row = is_in_one_row || is_per_row(statement);
            for (const Value result : statement.results) {
                changed_ |= per_row && !varies_[result];
                varies_[result] = per_row;
            }
            Exits exits = exits_of(statement, per_row);
            outer.divergent.insert(exits.divergent.begin(), exits.divergent.end());
            if (is_per_row(statement)) {
                outer.divergent.insert(exits.all.begin(), exits.all.end());
            }
            outer.all.merge(exits.all);
        }
    }

    Exits exits_of(const Statement& statement, bool per_row) {
        Exits exits;
        visit(statement.body, per_row, exits);
        visit(statement.otherwise, per_row, exits);
        if (statement.kind == Kind::jump) {
            exits.all.insert(statement.target);
        } else if (has_label(statement)) {
            exits.all.erase(statement.target);
            if (exits.divergent.erase(statement.target) > 0) {
                changed_ |= divergent_constructs_.insert(&statement).second;
            }
        }
        return exits;
    }

    const Program& program_;
    std::vector<bool> varies_;
    std::set<const Statement*> divergent_constructs_;
    bool changed_ = true;
};

/// Builds the coarsened program. Row k's copy of the value, array or label with the number n gets
/// the number n * rows + k. What all rows share has the number of row 0's copy.
class Coarsener {
public:
    explicit Coarsener(const Program& program)
        : program_(program),
          rows_(program.group_size[1]),
          divergence_(program),
          merged_(without_code(program)) {
        merged_.group_size[1] = 1;
        merged_.arrays.clear();
        for (const ValueInfo& value : program.values) {
            merged_.values.insert(merged_.values.end(), rows_, value);
        }
        for (const Array& array : program.arrays) {
            merged_.arrays.insert(merged_.arrays.end(), rows_, array);
        }
    }

    Program coarsen() {
        merged_.body = merge_rows(program_.body);
        return std::move(merged_);
    }

private:
    Statements merge_rows(const Statements& statements) {
        Statements merged;
        for (const Statement& statement : statements) {
            if (divergence_.is_per_row(statement)) {
                for (std::uint32_t row = 0; row < rows_; ++row) {
                    append_for_row(statement, row, merged);
                }
            } else {
                Statement& shared = merged.emplace_back(renamed(statement, 0));
                shared.body = merge_rows(statement.body);
                shared.otherwise = merge_rows(statement.otherwise);
            }
        }
        return merged;
    }

    void append_for_row(const Statement& statement, std::uint32_t row, Statements& merged) {
        if (statement.kind == Kind::barrier) {
            base::fail(ErrorCode::internal,
                       "a barrier lies in control flow that differs between rows");
        }
        Statement copy = renamed(statement, row);
        for (const Statement& inner : statement.body) {
            append_for_row(inner, row, copy.body);
        }
        for (const Statement& inner : statement.otherwise) {
            append_for_row(inner, row, copy.otherwise);
        }
        if (loads_row_number(statement, program_)) {
            merged_.values.push_back({Scalar::i32, row});
            const auto number = static_cast<Value>(merged_.values.size() - 1);
            copy = {.kind = Kind::compute, .results = copy.results, .operands = {number}};
        }
        merged.push_back(std::move(copy));
    }

    /// One row's copy of a statement, without the statements nested in it.
    Statement renamed(const Statement& statement, std::uint32_t row) const {
        const auto rename = [&](Values values) {
            for (Value& value : values) {
                value = value * rows_ + (divergence_.varies(value) ? row : 0);
            }
            return values;
        };
        const bool has_own_target = has_label(statement) || statement.kind == Kind::jump ||
                                    is_private_access(statement, program_);
        return {.kind = statement.kind,
                .op = statement.op,
                .target = statement.target * rows_ + (has_own_target ? row : 0),
                .results = rename(statement.results),
                .operands = rename(statement.operands)};
    }

    const Program& program_;
    std::uint32_t rows_;
    RowDivergence divergence_;
    Program merged_;
};

}  // namespace

void coarsen(Program& program) {
    program = Coarsener(program).coarsen();
}

}  // namespace polyglaze::ir
