#include "compiler/backends/ptx/saturation.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace polyglaze::compiler::ptx {
namespace {

using ir::Op;

/// The instruction for an operation that can saturate its result, or nothing.
std::string_view saturating_instruction(Op op) {
    switch (op) {
        case Op::add: return "add";
        case Op::sub: return "sub";
        case Op::mul: return "mul";
        case Op::fma:
        case Op::multiply_add: return "fma";
        default: return {};
    }
}

}  // namespace

/// The computation of a value that has one use, if it can be repeated there.
const ir::Statement* Saturation::private_computation(ir::Value value) const {
    const ir::Statement* const statement = def_use_.definition(value);
    const auto is_variable = [this](ir::Value operand) { return def_use_.is_variable(operand); };
    const bool is_private =
        statement != nullptr && statement->kind == ir::Statement::Kind::compute &&
        def_use_.use_count(value) == 1 && std::ranges::none_of(statement->operands, is_variable);
    return is_private ? statement : nullptr;
}

bool Saturation::has_bound(const ir::Statement& computation, Op op, float bound) const {
    const ir::ValueInfo& last = program_.values[computation.operands.back()];
    return computation.op == op && last.type == ir::Scalar::f32 &&
           last.constant == ir::bits_of(bound);
}

bool Saturation::saturates_freely(ir::Value value) const {
    const ir::Statement* const statement = private_computation(value);
    if (statement != nullptr && statement->op == Op::select) {
        return saturates_freely(statement->operands[1]) && saturates_freely(statement->operands[2]);
    }
    return statement != nullptr && !saturating_instruction(statement->op).empty();
}

Operand Saturation::saturated(ir::Value value) {
    const ir::Statement& statement = *def_use_.definition(value);
    const ir::Values& operands = statement.operands;
    if (statement.op == Op::select) {
        const Operand if_false = saturated(operands[2]);
        return out_.select(out_.operand(operands[0]), saturated(operands[1]), if_false);
    }
    return out_.compute(ir::Scalar::f32,
                        fmt::format("{}.rn.ftz.sat.f32", saturating_instruction(statement.op)),
                        out_.operands(operands));
}

std::optional<Operand> Saturation::write(const ir::Statement& computation) {
    const ir::Statement* const lower =
        has_bound(computation, Op::min, 1) ? private_computation(computation.operands[0]) : nullptr;
    if (lower == nullptr || !has_bound(*lower, Op::max, 0) ||
        !saturates_freely(lower->operands[0])) {
        return std::nullopt;
    }
    return saturated(lower->operands[0]);
}

}  // namespace polyglaze::compiler::ptx
