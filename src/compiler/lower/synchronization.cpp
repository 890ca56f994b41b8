#include "compiler/lower/synchronization.hpp"

namespace polyglaze::compiler {
namespace {

void append_fence(spirv::Id semantics, bool even_for_shared_memory, Context& context) {
    constexpr ir::Bits buffer_semantics = ir::Bits{spv::MemorySemanticsUniformMemoryMask} |
                                          spv::MemorySemanticsImageMemoryMask |
                                          spv::MemorySemanticsAtomicCounterMemoryMask;
    const ir::Bits mask =
        context.builder.known(context.values(semantics)[0]).value_or(buffer_semantics);
    if ((mask & buffer_semantics) != 0 || even_for_shared_memory) {
        context.builder.append({.kind = ir::Statement::Kind::fence,
                                .target = (mask & buffer_semantics) != 0 ? 1U : 0U});
    }
}

/// The IR's atomics order nothing else. So one that releases needs a fence before it, and one that
/// acquires a fence after it. `order` is one of those two bits of the semantics.
void append_fence_for(const spirv::Instruction& atomic, ir::Bits order, Context& context) {
    constexpr ir::Bits both_orders = ir::Bits{spv::MemorySemanticsAcquireReleaseMask} |
                                     spv::MemorySemanticsSequentiallyConsistentMask;
    const spirv::Id semantics = atomic.operands[2];
    const ir::Bits mask = context.builder.known(context.values(semantics)[0]).value_or(both_orders);
    if ((mask & (order | both_orders)) != 0) {
        append_fence(semantics, (mask & spv::MemorySemanticsWorkgroupMemoryMask) != 0, context);
    }
}

/// The IR operation for an atomic instruction on that type, and that operation's operands.
std::pair<ir::Op, Numbers> atomic_for(const spirv::Instruction& instruction, ir::Scalar type,
                                      Context& context) {
    using ir::Op;
    const auto value = [&](std::size_t operand) {
        return Number(context.builder, context.values(instruction.operands.at(operand))[0]);
    };
    const Number zero(context.builder, context.builder.constant(type, 0));
    switch (instruction.op) {
        case spv::OpAtomicLoad:
            return zero.is_real() ? std::pair(Op::select, Numbers{zero, zero})
                                  : std::pair(Op::bit_or, Numbers{zero});
        case spv::OpAtomicIIncrement: return {Op::iadd, {zero + 1}};
        case spv::OpAtomicIDecrement: return {Op::iadd, {zero - 1}};
        case spv::OpAtomicIAdd: return {Op::iadd, {value(3)}};
        case spv::OpAtomicISub: return {Op::iadd, {-value(3)}};
        case spv::OpAtomicSMin: return {Op::smin, {value(3)}};
        case spv::OpAtomicUMin: return {Op::umin, {value(3)}};
        case spv::OpAtomicSMax: return {Op::smax, {value(3)}};
        case spv::OpAtomicUMax: return {Op::umax, {value(3)}};
        case spv::OpAtomicAnd: return {Op::bit_and, {value(3)}};
        case spv::OpAtomicOr: return {Op::bit_or, {value(3)}};
        case spv::OpAtomicXor: return {Op::bit_xor, {value(3)}};
        case spv::OpAtomicFAddEXT: return {Op::add, {value(3)}};
        case spv::OpAtomicFMinEXT: return {Op::min, {value(3)}};
        case spv::OpAtomicFMaxEXT: return {Op::max, {value(3)}};
        case spv::OpAtomicStore:
        case spv::OpAtomicExchange: return {Op::copy, {value(3)}};
        default: return {Op::select, {value(4), value(5)}};
    }
}

void lower_atomic(const spirv::Instruction& instruction, Context& context, Memory& memory) {
    ir::Builder& builder = context.builder;
    const AtomicAddress address = memory.atomic_address(instruction.operands[0]);
    const ir::Scalar type = builder.program().arrays[address.array].type;
    const std::pair<ir::Op, Numbers> atomic = atomic_for(instruction, type, context);
    const ir::Value old = builder.variable(type);
    builder.assign(old, builder.constant(type, 0));
    append_fence_for(instruction, spv::MemorySemanticsReleaseMask, context);
    builder.only_if(address.is_in_bounds, [&] {
        builder.assign(old, builder.atomic(atomic.first, address.array, address.index,
                                           values_of(atomic.second)));
    });
    append_fence_for(instruction, spv::MemorySemanticsAcquireMask, context);
    if (instruction.result != 0) {
        context.define(instruction.result, {builder.snapshot(old)});
    }
}

void lower_barrier(const spirv::Instruction& instruction, Context& context, Memory& memory) {
    const auto scope = context.builder.known(context.values(instruction.operands[0])[0]);
    if (scope == spv::ScopeSubgroup && memory.kernel() != nullptr) {
        memory.kernel()->subgroups.barrier();
        return;
    }
    append_fence(instruction.operands[2], false, context);
    context.builder.barrier();
}

}  // namespace

bool synchronizes(spv::Op op) {
    return (op >= spv::OpControlBarrier && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
           op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

void lower_synchronization(const spirv::Instruction& instruction, Context& context,
                           Memory& memory) {
    if (instruction.op == spv::OpControlBarrier) {
        lower_barrier(instruction, context, memory);
    } else if (instruction.op == spv::OpMemoryBarrier) {
        append_fence(instruction.operands[1], true, context);
    } else {
        lower_atomic(instruction, context, memory);
    }
}

}  // namespace polyglaze::compiler
