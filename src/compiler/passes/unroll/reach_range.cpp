#include "compiler/passes/unroll/reach_range.hpp"

#include <algorithm>
#include <cstdlib>

namespace polyglaze::ir {
namespace {

using Affine = ReachRange::Affine;

/// Within this, no sum or product of two forms can wrap.
constexpr std::int64_t largest_term = 1 << 12;

bool is_small(const Affine& form) {
    return std::max(std::abs(form.factor), std::abs(form.constant)) <= largest_term;
}

Affine difference_of(const Affine& a, const Affine& b) {
    return {a.factor - b.factor, a.constant - b.constant};
}

std::int64_t value_at(const Affine& form, std::int64_t reach) {
    return form.factor * reach + form.constant;
}

}  // namespace

ReachRange::ReachRange(Builder& builder, Value reach, std::int64_t most)
    : builder_(builder), reach_(reach), most_(most), forms_{{reach, {.factor = 1}}} {}

Value ReachRange::convert(Op op, Scalar type, const Values& operands, std::int64_t least) {
    const std::optional<Affine> a = operands.size() == 2 ? form_of(operands[0]) : std::nullopt;
    const std::optional<Affine> b = a ? form_of(operands[1]) : std::nullopt;
    if (a && b && op == Op::sless) {
        return compare(operands, difference_of(*a, *b), least);
    }
    if (const std::optional<Affine> form = a && b ? combined(op, *a, *b, least) : std::nullopt;
        form && is_small(*form)) {
        return value_of(least < most_ ? *form : Affine{.constant = value_at(*form, least)});
    }
    has_varying_offsets_ |=
        type == Scalar::i32 && std::ranges::any_of(operands, [this](Value operand) {
            return form_of(operand).value_or(Affine()).factor != 0;
        });
    const Value result = builder_.convert(op, type, operands);
    if (const std::optional<Test> negated = test_of(operands[0]);
        negated && op == Op::bit_xor && builder_.known(operands[1]) == 1) {
        tests_[result] = {negated->threshold, !negated->if_reached};
    }
    return result;
}

Value ReachRange::value_of(const Affine& form) {
    const auto number = [&](std::int64_t term) {
        return builder_.integer(static_cast<std::uint32_t>(term));
    };
    const Value multiple = builder_.compute(Op::imul, {reach_, number(form.factor)});
    const Value value = builder_.compute(Op::iadd, {multiple, number(form.constant)});
    forms_[value] = form;
    return value;
}

std::optional<ReachRange::Test> ReachRange::test_of(Value condition) const {
    const auto found = tests_.find(condition);
    return found != tests_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Affine> ReachRange::form_of(Value value) const {
    if (const std::optional<Bits> bits = builder_.known(value)) {
        const Affine form{.constant = signed_of(Scalar::i32, *bits)};
        return builder_.type(value) == Scalar::i32 && is_small(form) ? std::optional(form)
                                                                     : std::nullopt;
    }
    const auto found = forms_.find(value);
    return found != forms_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Affine> ReachRange::combined(Op op, const Affine& a, const Affine& b,
                                           std::int64_t least) const {
    const auto is_never_negative = [&](const Affine& form) {
        return std::min(value_at(form, least), value_at(form, most_)) >= 0;
    };
    if (op == Op::iadd) {
        return Affine{a.factor + b.factor, a.constant + b.constant};
    }
    if (op == Op::isub) {
        return difference_of(a, b);
    }
    if (op == Op::imul && (a.factor == 0 || b.factor == 0)) {
        return Affine{a.factor * b.constant + b.factor * a.constant, a.constant * b.constant};
    }
    if (op == Op::sdiv && b.factor == 0 && b.constant > 0 && a.factor % b.constant == 0 &&
        std::min(a.factor, a.constant) >= 0) {
        return Affine{a.factor / b.constant, a.constant / b.constant};
    }
    if ((op == Op::smin || op == Op::smax) && is_never_negative(difference_of(a, b))) {
        return op == Op::smax ? a : b;
    }
    if ((op == Op::smin || op == Op::smax) && is_never_negative(difference_of(b, a))) {
        return op == Op::smax ? b : a;
    }
    return std::nullopt;
}

/// Whether the operands' difference is negative.
Value ReachRange::compare(const Values& operands, const Affine& difference, std::int64_t least) {
    const auto holds_at = [&](std::int64_t reach) { return value_at(difference, reach) < 0; };
    if (holds_at(least) == holds_at(most_)) {
        return builder_.constant(Scalar::boolean, holds_at(least) ? 1 : 0);
    }
    std::int64_t threshold = least + 1;
    while (holds_at(threshold) == holds_at(least)) {
        ++threshold;
    }
    const Value result = builder_.compare(Op::sless, operands[0], operands[1]);
    tests_[result] = {threshold, holds_at(threshold)};
    return result;
}

}  // namespace polyglaze::ir
