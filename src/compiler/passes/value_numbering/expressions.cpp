#include "compiler/passes/value_numbering/expressions.hpp"

#include <algorithm>

#include "compiler/ir/exact_evaluation.hpp"

namespace polyglaze::ir::value_numbering {

Id Expressions::number(Expression expression) {
    const auto [entry, is_new] = ids_.try_emplace(std::move(expression), by_id_.size());
    if (is_new) {
        by_id_.push_back(&entry->first);
    }
    return entry->second;
}

std::optional<Bits> Expressions::known(Id id) const {
    return by_id_[id]->form == Form::constant ? std::optional(by_id_[id]->detail) : std::nullopt;
}

Id Expressions::compute(Op op, Scalar type, const Ids& operands) {
    if (const std::optional<Bits> bits = fold(op, type, operands)) {
        return constant(type, *bits);
    }
    if (const std::optional<Id> operand = unchanged_operand(op, operands)) {
        return *operand;
    }
    return number({Form::computation, type, static_cast<std::uint64_t>(op), operands});
}

std::optional<Bits> Expressions::fold(Op op, Scalar type, const Ids& operands) const {
    if (op == Op::iequal && operands[0] == operands[1]) {
        return 1;
    }
    std::array<Bits, 3> bits{};
    for (std::size_t index = 0; index < operands.size(); ++index) {
        if (!known(operands[index])) {
            return std::nullopt;
        }
        bits.at(index) = *known(operands[index]);
    }
    return evaluate_exactly(op, type, by_id_[operands[0]]->type, bits);
}

/// The operand that is always the result, if there is one.
std::optional<Id> Expressions::unchanged_operand(Op op, const Ids& operands) const {
    switch (op) {
        case Op::copy: return operands[0];
        case Op::select: return chosen(operands[0], operands[1], operands[2]);
        case Op::min:
        case Op::max:
        case Op::bit_and:
        case Op::bit_or:
            return operands[0] == operands[1] ? std::optional(operands[0]) : std::nullopt;
        default: return std::nullopt;
    }
}

std::optional<Id> Expressions::chosen(Id condition, Id if_true, Id if_false) const {
    if (known(condition) || if_true == if_false) {
        return known(condition) == 0 ? if_false : if_true;
    }
    // In `x == x ? x : y` the condition fails only for NaN, and then `y` may be NaN too.
    const Expression& test = *by_id_[condition];
    const bool is_either_way = test.computes(Op::equal) && test.operands == Ids{if_true, if_true} &&
                               inherits_nan(if_false, if_true, 3);
    return is_either_way ? std::optional(if_true) : std::nullopt;
}

/// Whether `result` is NaN if `source` is, judging by its last `depth` operations.
bool Expressions::inherits_nan(Id result, Id source, int depth) const {
    const Expression& expression = *by_id_[result];
    const bool is_arithmetic = expression.computes(Op::add) || expression.computes(Op::mul) ||
                               expression.computes(Op::multiply_add);
    const auto inherits = [&](Id operand) { return inherits_nan(operand, source, depth - 1); };
    return result == source ||
           (depth > 0 && is_arithmetic && std::ranges::any_of(expression.operands, inherits));
}

}  // namespace polyglaze::ir::value_numbering
