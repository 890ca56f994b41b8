#include "compiler/backends/spirv/subgroups.hpp"

#include "base/fail.hpp"
#include "compiler/ir/subgroups.hpp"

namespace polyglaze::compiler {
namespace {

spv::Op group_opcode_for(ir::Op op) {
    using ir::Op;
    switch (op) {
        case Op::iadd: return spv::OpGroupNonUniformIAdd;
        case Op::imul: return spv::OpGroupNonUniformIMul;
        case Op::smin: return spv::OpGroupNonUniformSMin;
        case Op::smax: return spv::OpGroupNonUniformSMax;
        case Op::umin: return spv::OpGroupNonUniformUMin;
        case Op::umax: return spv::OpGroupNonUniformUMax;
        case Op::bit_and: return spv::OpGroupNonUniformBitwiseAnd;
        case Op::bit_or: return spv::OpGroupNonUniformBitwiseOr;
        case Op::bit_xor: return spv::OpGroupNonUniformBitwiseXor;
        case Op::add: return spv::OpGroupNonUniformFAdd;
        case Op::mul: return spv::OpGroupNonUniformFMul;
        case Op::min: return spv::OpGroupNonUniformFMin;
        case Op::max: return spv::OpGroupNonUniformFMax;
        default: base::fail(ErrorCode::internal, "subgroups have no '{}'", ir::info(op).name);
    }
}

}  // namespace

SpirvValues write_subgroup_operation(SpirvBuilder& builder, const ir::Statement& statement,
                                     const SpirvValues& operands) {
    using ir::Scalar;
    using ir::SubgroupOp;
    builder.require(spv::CapabilityGroupNonUniform);
    const SpirvValue scope = builder.integer(spv::ScopeSubgroup);
    const auto built_in = [&](spv::BuiltIn variable) {
        return SpirvValues{{builder.load_built_in(variable, 1)}};
    };
    const auto combine = [&](spv::GroupOperation how) {
        builder.require(spv::CapabilityGroupNonUniformArithmetic);
        const Scalar type = operands[0].type;
        const spirv::Id result = builder.emit(group_opcode_for(statement.op), builder.type(type),
                                              {scope.id, how, operands[0].id});
        return SpirvValues{{result, type}};
    };
    switch (ir::subgroup_op(statement)) {
        case SubgroupOp::lane: return built_in(spv::BuiltInSubgroupLocalInvocationId);
        case SubgroupOp::id: return built_in(spv::BuiltInSubgroupId);
        case SubgroupOp::count: return built_in(spv::BuiltInNumSubgroups);
        case SubgroupOp::ballot: {
            builder.require(spv::CapabilityGroupNonUniformBallot);
            const spirv::Id mask =
                builder.emit(spv::OpGroupNonUniformBallot, builder.type(Scalar::i32, 4),
                             {scope.id, operands[0].id});
            SpirvValues words = builder.split(mask, Scalar::i32, 4);
            words.resize(statement.results.size());
            return words;
        }
        case SubgroupOp::shuffle:
            builder.require(spv::CapabilityGroupNonUniformShuffle);
            return {builder.apply(spv::OpGroupNonUniformShuffle, Scalar::i32,
                                  {scope, operands[0], operands[1]})};
        case SubgroupOp::reduce: return combine(spv::GroupOperationReduce);
        case SubgroupOp::inclusive_scan: return combine(spv::GroupOperationInclusiveScan);
        case SubgroupOp::exclusive_scan: return combine(spv::GroupOperationExclusiveScan);
        case SubgroupOp::barrier: break;
    }
    const SpirvValue semantics = builder.integer(ir::Bits{spv::MemorySemanticsAcquireReleaseMask} |
                                                 spv::MemorySemanticsWorkgroupMemoryMask |
                                                 spv::MemorySemanticsUniformMemoryMask);
    builder.emit(spv::OpControlBarrier, {scope.id, scope.id, semantics.id});
    return {};
}

}  // namespace polyglaze::compiler
