#include "compiler/passes/cost.hpp"

#include <algorithm>

namespace polyglaze::ir {
namespace {

std::uint64_t instructions_for(Op op) {
    if (info(op).has(OpInfo::expensive) || (op >= Op::sin && op <= Op::atanh)) {
        return 25;
    }
    switch (op) {
        case Op::copy: return 0;
        case Op::exp2:
        case Op::log2: return 10;
        case Op::div:
        case Op::reciprocal:
        case Op::sqrt:
        case Op::inverse_sqrt:
        case Op::any_lane:
        case Op::first_lane:
        case Op::to_signed:
        case Op::to_unsigned: return 4;
        default: return 1;
    }
}

}  // namespace

std::uint64_t instruction_count(const Statement& statement) {
    if (statement.kind == Statement::Kind::compute) {
        return instructions_for(statement.op);
    }
    const std::uint64_t own =
        is_access(statement) ? statement.operands.size() + statement.results.size() - 1 : 1;
    return own + instruction_count(statement.body) + instruction_count(statement.otherwise);
}

std::uint64_t instruction_count(const Statements& statements) {
    std::uint64_t count = 0;
    for (const Statement& statement : statements) {
        count += instruction_count(statement);
    }
    return count;
}

bool contains_loop(const Statements& statements) {
    return std::ranges::any_of(statements, [](const Statement& statement) {
        return is_loop(statement) || contains_loop(statement.body) ||
               contains_loop(statement.otherwise);
    });
}

}  // namespace polyglaze::ir
