#include "compiler/passes/vectorize/range_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace polyglaze::ir {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

/// A bound that still grows after this many iterations belongs to a loop that accumulates.
constexpr int max_growing_iterations = 3;

}  // namespace

RangeAnalysis::RangeAnalysis(const Program& program) : program_(program) {
    for (const ValueInfo& value : program.values) {
        const bool is_known = value.constant && is_real(value.type);
        raise_bound(values_.emplace_back(),
                    is_known ? std::abs(real_of(value.type, *value.constant)) : 0, value.type);
    }
    for (const Array& array : program.arrays) {
        arrays_.push_back(array.space == Space::shared ? 0 : unbounded);
    }
    for (changed_ = true; std::exchange(changed_, false); ++iteration_) {
        for_each_statement(program.body,
                           [this](const Statement& statement, bool) { visit(statement); });
    }
}

bool RangeAnalysis::is_finite(Value value) const {
    return values_[value] != unbounded;
}

double RangeAnalysis::bound_of(const Statement& computation) const {
    const auto operand = [&](std::size_t index) { return values_[computation.operands[index]]; };
    if (computation.kind == Statement::Kind::subgroup) {
        return unbounded;
    }
    switch (computation.op) {
        case Op::from_signed:
        case Op::from_unsigned:
            return std::exp2(bit_width(program_.values[computation.operands[0]].type));
        case Op::copy:
        case Op::negate:
        case Op::abs: return operand(0);
        case Op::add:
        case Op::sub: return operand(0) + operand(1);
        case Op::mul: return operand(0) * operand(1);
        case Op::fma:
        case Op::multiply_add: return operand(0) * operand(1) + operand(2);
        case Op::floor:
        case Op::ceil:
        case Op::trunc:
        case Op::round_even: return operand(0) + 1;
        case Op::min:
        case Op::max: return std::max(operand(0), operand(1));
        case Op::select: return std::max(operand(1), operand(2));
        default: return unbounded;
    }
}

void RangeAnalysis::visit(const Statement& statement) {
    if (is_store(statement)) {
        for (std::size_t index = 1; index < statement.operands.size(); ++index) {
            raise_bound(arrays_[statement.target], values_[statement.operands[index]],
                        program_.arrays[statement.target].type);
        }
    }
    if (statement.kind == Statement::Kind::atomic) {
        raise_bound(arrays_[statement.target], unbounded, program_.arrays[statement.target].type);
    }
    for (const Value result : statement.results) {
        raise_bound(values_[result],
                    is_access(statement) ? arrays_[statement.target] : bound_of(statement),
                    program_.values[result].type);
    }
}

void RangeAnalysis::raise_bound(double& bound, double to, Scalar type) {
    // These are well below the largest finite numbers, to allow for rounding.
    const double safe = type == Scalar::f16 ? 0x1p12 : 0x1p120;
    if (to <= bound || bound == unbounded) {
        return;
    }
    bound = to < safe && iteration_ < max_growing_iterations ? to : unbounded;
    changed_ = true;
}

}  // namespace polyglaze::ir
