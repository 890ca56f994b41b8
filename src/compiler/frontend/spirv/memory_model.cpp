#include "compiler/frontend/spirv/memory_model.hpp"

#include <algorithm>
#include <set>

namespace polyglaze::spirv {
namespace {

/// The ids of the pointers into buffers, and those of their types.
std::set<Id> buffer_pointers_of(const Module& module) {
    std::set<Id> ids;
    for (const Instruction& instruction : module.instructions) {
        const bool is_pointer_type = instruction.op == spv::OpTypePointer &&
                                     (instruction.operands[0] == spv::StorageClassStorageBuffer ||
                                      instruction.operands[0] == spv::StorageClassUniform);
        if (is_pointer_type || ids.contains(instruction.type)) {
            ids.insert(instruction.result);
        }
    }
    return ids;
}

bool is_coherent_access(const Instruction& instruction, const std::set<Id>& buffer_pointers) {
    constexpr std::uint32_t pointer_marks =
        std::uint32_t{spv::MemoryAccessVolatileMask} | spv::MemoryAccessNonPrivatePointerMask;
    constexpr std::uint32_t texel_marks =
        std::uint32_t{spv::ImageOperandsVolatileTexelMask} | spv::ImageOperandsNonPrivateTexelMask;
    const Words& operands = instruction.operands;
    const auto has = [&](std::size_t mask_operand, std::uint32_t marks) {
        return mask_operand < operands.size() && (operands[mask_operand] & marks) != 0;
    };
    switch (instruction.op) {
        case spv::OpLoad: return has(1, pointer_marks) && buffer_pointers.contains(operands[0]);
        case spv::OpStore: return has(2, pointer_marks) && buffer_pointers.contains(operands[0]);
        case spv::OpCopyMemory: {
            const std::size_t source_mask = has(2, spv::MemoryAccessAlignedMask) ? 4 : 3;
            return has(2, pointer_marks) || has(source_mask, pointer_marks);
        }
        case spv::OpImageRead: return has(2, texel_marks);
        case spv::OpImageWrite: return has(3, texel_marks);
        default: return false;
    }
}

}  // namespace

bool has_coherent_accesses(const Module& module) {
    const std::set<Id> buffer_pointers = buffer_pointers_of(module);
    return std::ranges::any_of(module.instructions, [&](const Instruction& instruction) {
        return is_coherent_access(instruction, buffer_pointers);
    });
}

}  // namespace polyglaze::spirv
