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

/// The IR operation for an atomic instruction, and that operation's operands.
std::pair<ir::Op, Numbers> atomic_for(const spirv::Instruction& instruction, Context& context) {
    using ir::Op;
    const auto word = [&](std::size_t operand) {
        return ir::words_of(
            {context.builder, context.values(instruction.operands.at(operand))[0]})[0];
    };
    const Number zero(context.builder, context.builder.integer(0));
    switch (instruction.op) {
        case spv::OpAtomicLoad: return {Op::bit_or, {zero}};
        case spv::OpAtomicIIncrement: return {Op::iadd, {zero + 1}};
        case spv::OpAtomicIDecrement: return {Op::iadd, {zero - 1}};
        case spv::OpAtomicIAdd: return {Op::iadd, {word(3)}};
        case spv::OpAtomicISub: return {Op::iadd, {-word(3)}};
        case spv::OpAtomicSMin: return {Op::smin, {word(3)}};
        case spv::OpAtomicUMin: return {Op::umin, {word(3)}};
        case spv::OpAtomicSMax: return {Op::smax, {word(3)}};
        case spv::OpAtomicUMax: return {Op::umax, {word(3)}};
        case spv::OpAtomicAnd: return {Op::bit_and, {word(3)}};
        case spv::OpAtomicOr: return {Op::bit_or, {word(3)}};
        case spv::OpAtomicXor: return {Op::bit_xor, {word(3)}};
        case spv::OpAtomicStore:
        case spv::OpAtomicExchange: return {Op::copy, {word(3)}};
        default: return {Op::select, {word(4), word(5)}};
    }
}

void lower_atomic(const spirv::Instruction& instruction, Context& context, Memory& memory) {
    ir::Builder& builder = context.builder;
    const AtomicAddress address = memory.atomic_address(instruction.operands[0]);
    const std::pair<ir::Op, Numbers> atomic = atomic_for(instruction, context);
    const ir::Value old = builder.variable(ir::Scalar::i32);
    builder.assign(old, builder.integer(0));
    builder.only_if(address.is_in_bounds, [&] {
        builder.assign(old, builder.atomic(atomic.first, address.array, address.index,
                                           values_of(atomic.second)));
    });
    if (instruction.result != 0) {
        const ir::Value word = builder.snapshot(old);
        const ir::Scalar type = context.definitions.type(instruction.type).scalar;
        context.define(
            instruction.result,
            {type == ir::Scalar::i32 ? word : builder.convert(ir::Op::bitcast, type, {word})});
    }
}

}  // namespace

bool synchronizes(spv::Op op) {
    return op >= spv::OpControlBarrier && op <= spv::OpAtomicXor;
}

void lower_synchronization(const spirv::Instruction& instruction, Context& context,
                           Memory& memory) {
    if (instruction.op == spv::OpControlBarrier) {
        append_fence(instruction.operands[2], false, context);
        context.builder.barrier();
    } else if (instruction.op == spv::OpMemoryBarrier) {
        append_fence(instruction.operands[1], true, context);
    } else {
        lower_atomic(instruction, context, memory);
    }
}

}  // namespace polyglaze::compiler
