#pragma once

#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "compiler/ir/builder.hpp"

// This folder is a small language, embedded in C++, for writing IR: `a * b + 1` on `Number`s
// appends a multiplication and an addition to a program. Lowering and the kernels of passes are
// written in it.

namespace polyglaze::ir {

/// A scalar of the program that is being built. Its operators append statements. The other operand
/// may be a C++ number, which becomes a constant of the same type. Integers count as signed.
class Number {
public:
    Number(Builder& builder, Value value) : builder_(&builder), value_(value) {}

    Builder& builder() const { return *builder_; }
    Value value() const { return value_; }
    Scalar type() const { return builder_->type(value_); }
    bool is_real() const { return ir::is_real(type()); }

    /// A constant of this number's type.
    Number literal(double number) const {
        if (is_real()) {
            return with(builder_->constant(type(), real_bits(type(), number)));
        }
        return with(builder_->constant(type(), static_cast<std::int64_t>(number)));
    }

    /// `other` as an operand that goes with this number.
    template <class Other>
    Number operand(Other other) const {
        if constexpr (std::is_same_v<Other, Number>) {
            return other;
        } else {
            return literal(static_cast<double>(other));
        }
    }

    /// Applies an operation whose result has this number's type.
    template <class... Rest>
    Number apply(Op op, Rest... rest) const {
        return to(type(), op, rest...);
    }

    /// Applies an operation whose result has another type.
    template <class... Rest>
    Number to(Scalar result_type, Op op, Rest... rest) const {
        return with(builder_->convert(op, result_type, {value_, operand(rest).value_...}));
    }

    Number operator+(auto other) const { return apply(is_real() ? Op::add : Op::iadd, other); }
    Number operator-(auto other) const { return apply(is_real() ? Op::sub : Op::isub, other); }
    Number operator*(auto other) const { return apply(is_real() ? Op::mul : Op::imul, other); }
    Number operator/(auto other) const { return apply(is_real() ? Op::div : Op::sdiv, other); }
    Number operator%(auto other) const { return apply(Op::srem, other); }
    Number operator-() const { return is_real() ? apply(Op::negate) : literal(0) - *this; }
    Number operator&(auto other) const { return apply(Op::bit_and, other); }
    Number operator|(auto other) const { return apply(Op::bit_or, other); }
    Number operator^(auto other) const { return apply(Op::bit_xor, other); }
    Number operator<<(auto other) const { return apply(Op::shift_left, other); }
    Number operator>>(auto other) const { return apply(Op::shift_right_logical, other); }
    Number operator!() const { return with(builder_->logical_not(value_)); }

    // Comparisons with NaN are false.
    Number operator<(auto other) const { return test(is_real() ? Op::less : Op::sless, other); }
    Number operator>(auto other) const { return operand(other) < *this; }
    Number operator<=(auto other) const {
        return is_real() ? test(Op::less_equal, other) : !(*this > other);
    }
    Number operator>=(auto other) const { return operand(other) <= *this; }
    Number equals(auto other) const { return test(is_real() ? Op::equal : Op::iequal, other); }
    Number is_below_unsigned(auto other) const { return test(Op::uless, other); }

private:
    Number with(Value value) const { return {*builder_, value}; }
    Number test(Op op, auto other) const { return to(Scalar::boolean, op, other); }

    Builder* builder_;
    Value value_;
};

inline Number operator+(double a, Number b) {
    return b.literal(a) + b;
}
inline Number operator-(double a, Number b) {
    return b.literal(a) - b;
}
inline Number operator*(double a, Number b) {
    return b.literal(a) * b;
}
inline Number operator/(double a, Number b) {
    return b.literal(a) / b;
}

inline Number integer(Builder& builder, std::int64_t number) {
    return {builder, builder.integer(static_cast<std::uint32_t>(number))};
}

inline Number real(Builder& builder, double number) {
    return {builder, builder.constant(Scalar::f32, real_bits(Scalar::f32, number))};
}

/// Chooses without a branch, so both sides are computed. One of them may be a C++ number.
template <class IfTrue, class IfFalse>
Number select(Number condition, IfTrue if_true, IfFalse if_false) {
    if constexpr (std::is_same_v<IfTrue, Number>) {
        const Value otherwise = if_true.operand(if_false).value();
        Builder& builder = condition.builder();
        return {builder, builder.select(condition.value(), if_true.value(), otherwise)};
    } else {
        return select(condition, if_false.operand(if_true), if_false);
    }
}

/// A position or an offset in an image.
struct Vec2 {
    Number x;
    Number y;

    Number operator[](std::size_t axis) const { return axis == 0 ? x : y; }
    Vec2 operator+(const Vec2& other) const { return {x + other.x, y + other.y}; }
    Vec2 operator-(const Vec2& other) const { return {x - other.x, y - other.y}; }
    Vec2 operator-() const { return {-x, -y}; }
};

/// The scalars of a vector, or of a matrix by columns.
using Numbers = std::vector<Number>;

Numbers numbers_of(Builder& builder, std::span<const Value> values);
Values values_of(std::span<const Number> numbers);

/// Indexes a vector at run time. An index that is out of range gives the first component.
Number component_at(const Numbers& vector, Number index);

/// Calls `function` with the i-th scalar of each operand, for each i. An operand that has just one
/// scalar gives it every time.
Numbers map_components(const std::vector<Numbers>& operands,
                       const std::function<Number(const Numbers&)>& function);

}  // namespace polyglaze::ir
