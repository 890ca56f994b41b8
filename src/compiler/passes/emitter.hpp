#pragma once

#include <functional>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Appends statements to a program that a pass is rewriting. Unlike `Builder` it reuses no earlier
/// result, so an operand may be a variable, and it handles vectors: a result is a vector if any
/// operand is one, and a scalar operand stands for the same value in every lane.
class Emitter {
public:
    /// The program must still have its statements, so that new labels differ from theirs.
    explicit Emitter(Program& program);

    const Program& program() const { return program_; }
    Scalar type(Value value) const { return program_.values[value].type; }
    bool is_vector(Value value) const { return program_.values[value].is_vector(); }
    std::optional<Bits> known(Value value) const { return program_.values[value].constant; }

    Value add_value(const ValueInfo& info);
    Value constant(Scalar type, Bits bits) { return add_value({type, truncate(type, bits)}); }
    Value integer(std::uint32_t number) { return add_value({Scalar::i32, number}); }
    Value boolean(bool truth) { return add_value({Scalar::boolean, truth ? 1 : 0}); }
    Value variable(Scalar type, std::uint32_t lanes = 1) {
        return add_value({type, std::nullopt, lanes});
    }

    void append(Statement statement) { program_.body.push_back(std::move(statement)); }
    void append_all(Statements statements);

    std::uint32_t new_label() { return label_count_++; }

    /// Applies an operation to set an existing value.
    void set(Value result, Op op, Values operands);

    /// Applies an operation whose result type follows from its operands.
    Value compute(Op op, const Values& operands);

    /// Applies any operation, such as a conversion, with the given result type.
    Value convert(Op op, Scalar result_type, const Values& operands);

    // These work on booleans and on masks, which are vectors of booleans.
    Value logical_and(Value a, Value b);
    Value logical_not(Value mask) { return compute(Op::bit_xor, {mask, boolean(true)}); }
    Value any(Value mask) { return compute(Op::any_lane, {mask}); }
    Value all(Value mask) { return logical_not(any(logical_not(mask))); }

    std::uint32_t add_array(Array array);

    /// Loads one scalar.
    Value load(std::uint32_t array, Value index);

    /// Returns the statements that `fill` appends as a separate list.
    Statements nested(const std::function<void()>& fill);

    /// Appends a statement, after replacing each list that is nested in it by what `rewrite`
    /// appends for that list.
    void append_rewritten(Statement statement, const std::function<void(Statements)>& rewrite);

    /// Replaces each statement of the program by what `rewrite` appends for it. The statements that
    /// are nested in one are replaced before it.
    void rewrite_each(const std::function<void(Statement)>& rewrite);

    /// Appends a branch, or only the side that is taken if the condition is a constant.
    void branch(Value condition, Statements body, Statements otherwise = {});

    /// Appends a loop that repeats what `fill` appends, until that jumps to the label `exit`.
    void loop_until(std::uint32_t exit, const std::function<void()>& fill);

    /// Appends `for (int i = first; i < end; i += step) fill(i);`. Returns the loop's label.
    std::uint32_t counted_loop(Value first, Value end, std::uint32_t step,
                               const std::function<void(Value)>& fill);

private:
    Program& program_;
    std::uint32_t label_count_ = 0;
};

}  // namespace polyglaze::ir
