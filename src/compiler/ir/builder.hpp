#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <utility>
#include <variant>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Appends statements to a scalar program. As it goes, it folds constants, applies a few algebraic
/// identities, and reuses the result of an identical earlier computation (common subexpression
/// elimination). Because of that reuse, an operand must not be a variable: take a `snapshot`.
class Builder {
public:
    Program& program() { return program_; }
    Scalar type(Value value) const { return program_.values[value].type; }

    /// The bits of a value that is a constant.
    std::optional<Bits> known(Value value) const { return program_.values[value].constant; }

    /// Bits that do not fit the type are dropped.
    Value constant(Scalar type, Bits bits);
    Value integer(std::uint32_t number) { return constant(Scalar::i32, number); }

    /// A new variable. `assign` must set it on every path before it is read.
    Value variable(Scalar type);
    void assign(Value variable, Value value);

    /// A copy of the variable's current value, which later assignments do not change.
    Value snapshot(Value variable);

    /// Applies an operation whose result type follows from its operands.
    Value compute(Op op, const Values& operands);

    /// Applies any operation, such as a conversion, with the given result type.
    Value convert(Op op, Scalar result_type, const Values& operands);

    Value compare(Op op, Value a, Value b) { return compute(op, {a, b}); }
    Value select(Value condition, Value if_true, Value if_false);
    Value logical_not(Value condition);

    /// Returns the array's index in the program.
    std::uint32_t add_array(Array array);

    /// `index` counts runs of `count` scalars, and for a store runs as long as `scalars`.
    Values load(std::uint32_t array, Value index, std::size_t count);
    void store(std::uint32_t array, Value index, Values scalars);

    /// Loads the four components of a texel. See `Space::texture`.
    Values fetch(std::uint32_t texture, Value x, Value y, std::optional<Value> has_weight = {});

    /// See `Statement::Kind::atomic`.
    Value atomic(Op op, std::uint32_t array, Value index, Values operands);

    void barrier();

    /// The statements that `fill` appends run only if the condition is true.
    void only_if(Value condition, const std::function<void()>& fill);

    /// Appends a loop that sets every element of an array to zero.
    void clear(std::uint32_t array);

    std::uint32_t new_label() { return label_count_++; }

    /// Appends a statement as it is. Raises `limit_exceeded` once the program is too long.
    void append(Statement statement);

    /// Returns the statements that `fill` appends as a separate list, to become the body of a
    /// branch, a block or a loop. Later code does not reuse their results.
    Statements nested(const std::function<void()>& fill);

private:
    /// Identifies a computation: its operation or the array that it loads from, its result type,
    /// and its operands.
    using Expression = std::tuple<std::variant<Op, std::uint32_t>, Scalar, Values>;

    std::optional<Value> fold_constants(Op op, Scalar result_type, const Values& operands);
    std::optional<Value> simplify(Op op, Scalar result_type, const Values& operands);
    std::optional<Value> drop_identity(Op op, Scalar result_type, const Values& operands) const;
    std::optional<Value> simplify_difference(Value minuend, Value subtrahend);
    Value reuse_or_append(Expression expression, Statement statement);

    Program program_;
    std::map<std::pair<Scalar, Bits>, Value> constants_;
    std::vector<std::map<Expression, Value>> available_{1};  // One for each open statement list.
    std::map<Value, std::pair<Op, Values>> sums_;  // How each `iadd` and `isub` was computed.
    std::uint32_t label_count_ = 0;
    std::uint64_t statement_count_ = 0;
};

}  // namespace polyglaze::ir
