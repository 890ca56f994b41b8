#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <utility>
#include <variant>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Appends statements to a program, folding what is constant and reusing what is at hand.
class Builder {
public:
    Program& program() { return program_; }
    Scalar type(Value value) const { return program_.values[value].type; }
    std::optional<Bits> known(Value value) const { return program_.values[value].constant; }

    Value constant(Scalar type, Bits bits);
    Value integer(std::uint32_t number) { return constant(Scalar::i32, number); }

    /// A value that `assign` sets, once on each path.
    Value variable(Scalar type);
    void assign(Value variable, Value value);

    /// The variable's present value, safe from later assignments.
    Value snapshot(Value variable);

    /// For a conversion, or any operation with a result type of its own.
    Value convert(Op op, Scalar result_type, const Values& operands);

    /// For an operation whose result has its first operand's type.
    Value compute(Op op, const Values& operands);

    Value compare(Op op, Value a, Value b) { return convert(op, Scalar::boolean, {a, b}); }
    Value select(Value condition, Value if_true, Value if_false);
    Value logical_not(Value condition);

    std::uint32_t add_array(Array array);
    Values load(std::uint32_t array, Value index, std::size_t count);
    Values fetch(std::uint32_t texture, Value x, Value y);
    void store(std::uint32_t array, Value index, Values scalars);

    /// See `Statement::Kind::atomic`.
    Value atomic(Op op, std::uint32_t array, Value index, Values operands);

    void barrier();

    /// What `fill` appends runs only if the condition holds.
    void only_if(Value condition, const std::function<void()>& fill);

    /// Sets every element to zero, in a loop.
    void clear(std::uint32_t array);

    std::uint32_t new_label() { return labels_++; }
    void append(Statement statement);

    /// The statements that `fill` appends, as a list of their own.
    Statements nested(const std::function<void()>& fill);

private:
    /// What gives a value: an operation, or the array that it is loaded from.
    using Recipe = std::tuple<std::variant<Op, std::uint32_t>, Scalar, Values>;

    std::optional<Value> simplified(Op op, Scalar result_type, const Values& operands);
    std::optional<Value> without_identity(Op op, Scalar result_type, const Values& operands);
    std::optional<Value> simplified_difference(Value from, Value taken);
    Value once(Recipe recipe, Statement statement);

    Program program_;
    std::map<std::pair<Scalar, Bits>, Value> constants_;
    std::vector<std::map<Recipe, Value>> at_hand_{1};  // For each list of statements that is open.
    std::map<Value, std::pair<Op, Values>> sums_;
    std::uint32_t labels_ = 0;
    std::uint64_t statements_ = 0;
};

}  // namespace polyglaze::ir
