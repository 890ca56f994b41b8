#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/ir/builder.hpp"

namespace polyglaze::compiler {

/// A scalar with operators that append statements, so that GLSL's functions can be written as the
/// formulas of its specification. A literal takes the type of the other operand.
class Number {
public:
    Number(ir::Builder& builder, ir::Value value) : builder_(&builder), value_(value) {}

    ir::Value value() const { return value_; }
    ir::Scalar type() const { return builder_->type(value_); }

    /// A constant of this number's type.
    Number literal(double number) const {
        const auto whole = [&] {
            return static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
        };
        return with(
            builder_->constant(type(), is_real() ? ir::real_bits(type(), number) : whole()));
    }

    template <class... Rest>
    Number apply(ir::Op op, Rest... rest) const {
        return to(type(), op, rest...);
    }

    template <class... Rest>
    Number to(ir::Scalar result_type, ir::Op op, Rest... rest) const {
        return with(builder_->convert(op, result_type, {value_, operand(rest).value_...}));
    }

    /// This boolean chooses.
    Number choose(Number if_true, Number if_false) const {
        return with(builder_->select(value_, if_true.value_, if_false.value_));
    }

    Number operator+(auto other) const {
        return apply(is_real() ? ir::Op::add : ir::Op::iadd, other);
    }
    Number operator-(auto other) const {
        return apply(is_real() ? ir::Op::sub : ir::Op::isub, other);
    }
    Number operator*(auto other) const {
        return apply(is_real() ? ir::Op::mul : ir::Op::imul, other);
    }
    Number operator/(auto other) const { return apply(ir::Op::div, other); }
    Number operator-() const { return is_real() ? apply(ir::Op::negate) : literal(0) - *this; }
    Number operator&(auto other) const { return apply(ir::Op::bit_and, other); }
    Number operator|(auto other) const { return apply(ir::Op::bit_or, other); }
    Number operator^(auto other) const { return apply(ir::Op::bit_xor, other); }
    Number operator<<(auto other) const { return apply(ir::Op::shift_left, other); }
    Number operator>>(auto other) const { return apply(ir::Op::shift_right_logical, other); }
    Number operator!() const { return with(builder_->logical_not(value_)); }

    /// Integers compare as signed.
    Number operator<(auto other) const {
        return to(ir::Scalar::boolean, is_real() ? ir::Op::less : ir::Op::sless, other);
    }
    Number operator>(auto other) const { return operand(other) < *this; }
    Number is_below_unsigned(auto other) const {
        return to(ir::Scalar::boolean, ir::Op::uless, other);
    }
    Number equals(auto other) const {
        return to(ir::Scalar::boolean, is_real() ? ir::Op::equal : ir::Op::iequal, other);
    }

private:
    bool is_real() const { return ir::is_real(type()); }
    Number with(ir::Value value) const { return {*builder_, value}; }
    Number operand(double number) const { return literal(number); }
    static Number operand(Number number) { return number; }

    ir::Builder* builder_;
    ir::Value value_;
};

/// The scalars of a vector, or of a matrix by columns.
using Numbers = std::vector<Number>;

/// The first, for an index that is out of range.
inline Number component_at(const Numbers& vector, Number index) {
    Number chosen = vector[0];
    for (std::uint32_t i = 1; i < vector.size(); ++i) {
        chosen = index.equals(i).choose(vector[i], chosen);
    }
    return chosen;
}

/// A scalar's bits: one word, or a double's two with the low one first.
inline Numbers words_of(Number x) {
    if (x.type() == ir::Scalar::f64) {
        return {x.to(ir::Scalar::i32, ir::Op::low_word), x.to(ir::Scalar::i32, ir::Op::high_word)};
    }
    return {x.type() == ir::Scalar::i32 ? x : x.to(ir::Scalar::i32, ir::Op::bitcast)};
}

inline Numbers numbers_of(ir::Builder& builder, std::span<const ir::Value> values) {
    Numbers numbers;
    for (const ir::Value value : values) {
        numbers.emplace_back(builder, value);
    }
    return numbers;
}

inline ir::Values values_of(std::span<const Number> numbers) {
    ir::Values values;
    for (const Number number : numbers) {
        values.push_back(number.value());
    }
    return values;
}

/// Calls `function` with the i-th scalar of each operand, for each i. An operand that has just one
/// scalar gives it every time.
inline Numbers map_components(const std::vector<Numbers>& operands,
                              const std::function<Number(const Numbers&)>& function) {
    std::size_t count = 0;
    for (const Numbers& operand : operands) {
        count = std::max(count, operand.size());
    }
    Numbers results;
    for (std::size_t i = 0; i < count; ++i) {
        Numbers scalars;
        for (const Numbers& operand : operands) {
            scalars.push_back(operand[operand.size() == 1 ? 0 : i]);
        }
        results.push_back(function(scalars));
    }
    return results;
}

}  // namespace polyglaze::compiler
