#include "compiler/ir/range_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace polyglaze::ir {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// A bound that still grows after so many rounds belongs to a loop that accumulates.
constexpr int patient_rounds = 3;

}  // namespace

RangeAnalysis::RangeAnalysis(const Program& program) {
    for (const ValueInfo& value : program.values) {
        const bool is_known = value.constant && is_real(value.type);
        raise(values_.emplace_back(),
              is_known ? std::abs(real_of(value.type, *value.constant)) : 0);
    }
    for (const Array& array : program.arrays) {
        arrays_.push_back(array.space == Space::shared ? 0 : unbounded);
    }
    for (changed_ = true; std::exchange(changed_, false); ++round_) {
        for_each_statement(program.body,
                           [this](const Statement& statement, bool) { visit(statement); });
    }
}

bool RangeAnalysis::is_finite(Value value) const {
    return values_[value] != unbounded;
}

double RangeAnalysis::bound_of(const Statement& computation) const {
    const auto operand = [&](std::size_t index) { return values_[computation.operands[index]]; };
    switch (computation.op) {
        case Op::from_signed:
        case Op::from_unsigned: return 0x1p32;
        case Op::copy:
        case Op::negate:
        case Op::abs: return operand(0);
        case Op::add:
        case Op::sub: return operand(0) + operand(1);
        case Op::mul: return operand(0) * operand(1);
        case Op::min:
        case Op::max: return std::max(operand(0), operand(1));
        case Op::select: return std::max(operand(1), operand(2));
        default: return unbounded;
    }
}

void RangeAnalysis::visit(const Statement& statement) {
    if (is_store(statement)) {
        for (std::size_t index = 1; index < statement.operands.size(); ++index) {
            raise(arrays_[statement.target], values_[statement.operands[index]]);
        }
    }
    for (const Value result : statement.results) {
        raise(values_[result],
              is_access(statement) ? arrays_[statement.target] : bound_of(statement));
    }
}

void RangeAnalysis::raise(double& bound, double to) {
    constexpr double safe = 0x1p120;  // Leaves room for rounding.
    if (to <= bound || bound == unbounded) {
        return;
    }
    bound = to < safe && round_ < patient_rounds ? to : unbounded;
    changed_ = true;
}

}  // namespace polyglaze::ir
