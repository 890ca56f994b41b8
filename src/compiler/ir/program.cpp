#include "compiler/ir/program.hpp"

#include <algorithm>

namespace polyglaze::ir {

Program without_code(const Program& program) {
    return {.group_size = program.group_size,
            .precise = program.precise,
            .arrays = program.arrays,
            .is_interruptible = program.is_interruptible,
            .min_resident_groups = program.min_resident_groups};
}

bool draws(const Program& program) {
    return std::ranges::count(program.arrays, Space::target, &Array::space) > 0;
}

std::optional<Scalar> result_type_of(const Program& program, Op op, const Values& operands) {
    const OpTypes& types = info(op).types;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (types.result.is_tied && types.operands.at(i).is_tied) {
            return program.values[operands[i]].type;
        }
    }
    const TypeSet allowed = types.result.allowed;
    return allowed.size() == 1 ? std::optional(allowed.front()) : std::nullopt;
}

std::uint32_t lanes_of(const Program& program, const Statement& statement) {
    std::uint32_t lanes = 1;
    for (const Values* values : {&statement.operands, &statement.results}) {
        for (const Value value : *values) {
            lanes = std::max(lanes, program.values[value].lanes);
        }
    }
    return lanes;
}

void replace_operands(Statements& statements, const Values& replacements) {
    for (Statement& statement : statements) {
        for (Value& operand : statement.operands) {
            operand = replacements[operand];
        }
        replace_operands(statement.body, replacements);
        replace_operands(statement.otherwise, replacements);
    }
}

}  // namespace polyglaze::ir
