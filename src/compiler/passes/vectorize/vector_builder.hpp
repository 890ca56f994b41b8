#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Appends statements to a widened program. Unlike `Builder` it reuses nothing, so an operand may
/// be a variable. One that is not wide stands for the same in every lane.
class WideBuilder {
public:
    explicit WideBuilder(Program& program) : program_(program) {}

    Program& program() const { return program_; }
    bool is_vector(Value value) const { return program_.values[value].is_vector; }

    std::optional<Bits> known(Value value) const { return program_.values[value].constant; }

    Value add_value(const ValueInfo& info) const {
        program_.values.push_back(info);
        return static_cast<Value>(program_.values.size() - 1);
    }
    Value integer(std::uint32_t number) const { return add_value({Scalar::i32, number}); }
    Value boolean(bool truth) const { return add_value({Scalar::boolean, truth ? 1 : 0}); }
    Value wide_variable(Scalar type) const { return add_value({type, std::nullopt, true}); }

    void append(Statement statement) const { program_.body.push_back(std::move(statement)); }

    void set(Value variable, Op op, Values operands) const {
        append({Statement::Kind::compute, op, 0, {variable}, std::move(operands)});
    }

    /// The result has the type of the last operand.
    Value compute(Op op, const Values& operands) const {
        return convert(op, program_.values[operands.back()].type, operands);
    }

    Value compare(Op op, Value a, Value b) const { return convert(op, Scalar::boolean, {a, b}); }
    Value both(Value a, Value b) const {
        if (known(a) || known(b)) {
            return known(a) == 1 || known(b) == 0 ? b : a;
        }
        return compute(Op::bit_and, {a, b});
    }
    Value logical_not(Value mask) const { return compute(Op::bit_xor, {mask, boolean(true)}); }
    Value any(Value mask) const { return compute(Op::any_lane, {mask}); }
    Value all(Value mask) const { return logical_not(any(logical_not(mask))); }

    Value lane_numbers() const {
        const Value numbers = wide_variable(Scalar::i32);
        set(numbers, Op::lane_numbers, {});
        return numbers;
    }

    /// The statements that `fill` appends, as a list of their own.
    Statements nested(const std::function<void()>& fill) const {
        Statements outer = std::exchange(program_.body, {});
        fill();
        return std::exchange(program_.body, std::move(outer));
    }

    void branch(Value condition, Statements body, Statements otherwise = {}) const {
        if (const std::optional<Bits> truth = known(condition)) {
            std::ranges::move(*truth != 0 ? body : otherwise, std::back_inserter(program_.body));
            return;
        }
        append({.kind = Statement::Kind::branch,
                .operands = {condition},
                .body = std::move(body),
                .otherwise = std::move(otherwise)});
    }

private:
    Value convert(Op op, Scalar type, const Values& operands) const {
        const bool wide = op != Op::any_lane && op != Op::first_lane &&
                          std::ranges::any_of(operands, [&](Value v) { return is_vector(v); });
        const Value result = add_value({type, std::nullopt, wide});
        set(result, op, operands);
        return result;
    }

    Program& program_;
};

}  // namespace polyglaze::ir
