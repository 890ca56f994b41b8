#include "compiler/ir/subgroups.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

namespace polyglaze::ir {

const SubgroupOpInfo& info(SubgroupOp op) {
    static constexpr auto table = std::to_array<SubgroupOpInfo>({
        {"lane"},
        {"id"},
        {"count"},
        {"ballot", 1},
        {"shuffle", 2},
        {"reduce", 1, true},
        {"inclusive_scan", 1, true},
        {"exclusive_scan", 1, true},
        {"barrier"},
    });
    return table.at(static_cast<std::size_t>(op));
}

Statement subgroup_statement(SubgroupOp op, Values results, Values operands, Op combination) {
    return {Statement::Kind::subgroup, combination, static_cast<std::uint32_t>(op),
            std::move(results), std::move(operands)};
}

bool uses_subgroups(const Statements& statements) {
    return std::ranges::any_of(statements,
                               [](const Statement& nested) { return uses_subgroups(nested); });
}

bool uses_subgroups(const Statement& statement) {
    return statement.kind == Statement::Kind::subgroup || uses_subgroups(statement.body) ||
           uses_subgroups(statement.otherwise);
}

bool is_well_typed_subgroup_statement(const Program& program, const Statement& statement) {
    using Types = std::vector<Scalar>;
    const auto types_of = [&](const Values& values) {
        Types types;
        for (const Value value : values) {
            types.push_back(program.values[value].type);
        }
        return types;
    };
    const Types results = types_of(statement.results);
    Types operands = types_of(statement.operands);
    const SubgroupOp op = subgroup_op(statement);
    const bool has_mask =
        operands.size() == info(op).operand_count + 1 && operands.back() == Scalar::i32;
    if (has_mask) {
        operands.pop_back();
    }
    if (info(op).combines) {
        const OpInfo& combination = info(statement.op);
        return results.size() == 1 && results == operands && size_of(results[0]) >= 4 &&
               combination.has(OpInfo::scans) &&
               combination.types.result.allowed.contains(results[0]);
    }
    switch (op) {
        case SubgroupOp::ballot:
            return operands == Types{Scalar::boolean} && !results.empty() &&
                   results == Types(results.size(), Scalar::i32);
        case SubgroupOp::barrier: return operands.empty() && results.empty();
        default:
            return operands == Types(info(op).operand_count, Scalar::i32) &&
                   results == Types{Scalar::i32};
    }
}

Bits scan_identity(Op op, Scalar type) {
    const Bits all_ones = truncate(type, ~Bits{0});
    switch (op) {
        case Op::imul: return 1;
        case Op::mul: return real_bits(type, 1);
        case Op::bit_and:
        case Op::umin: return all_ones;
        case Op::smin: return all_ones / 2;
        case Op::smax: return all_ones / 2 + 1;
        case Op::min: return real_bits(type, std::numeric_limits<double>::infinity());
        case Op::max: return real_bits(type, -std::numeric_limits<double>::infinity());
        default: return 0;
    }
}

}  // namespace polyglaze::ir
