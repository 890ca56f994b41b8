#include "compiler/backends/llvm/memory/tables.hpp"

#include <span>

#include "compiler/backends/llvm/shuffles.hpp"

// One instruction looks up a register of indices in a *part* of the table. A tree of selections
// then chooses among the parts, by the higher bits of each index.

namespace polyglaze::compiler::llvm {
namespace {

using hal::InstructionSet;

struct Permutation {
    std::string intrinsic;
    std::uint32_t part_length = 0;  ///< In elements.
    std::uint32_t registers = 1;    ///< The operands that hold a part.
    std::uint32_t max_parts = 0;    ///< Beyond this, a gather is faster.
    bool needs_masked_index = false;
};

std::optional<Permutation> byte_permutation(const Function& out) {
    switch (out.instructions()) {
        case InstructionSet::avx512_vbmi:
            return Permutation{"llvm.x86.avx512.vpermi2var.qi.512", 128, 2, 2};
        case InstructionSet::avx512:
            return Permutation{"llvm.x86.avx512.pshuf.b.512", 16, 1, 16, true};
        case InstructionSet::avx2: return Permutation{"llvm.x86.avx2.pshuf.b", 16, 1, 16, true};
        case InstructionSet::neon:
            return Permutation{"llvm.aarch64.neon.tbl4.v16i8", 64, 4, 4, true};
        default: return std::nullopt;
    }
}

std::optional<Permutation> permutation_for(const Function& out, Scalar lane, std::uint64_t length) {
    const bool has_avx512 = out.has(InstructionSet::avx512);
    if (lane == Scalar::i8) {
        return byte_permutation(out);
    }
    if (lane == Scalar::i16 && has_avx512) {
        return Permutation{"llvm.x86.avx512.vpermi2var.hi.512", 64, 2, 8};
    }
    if (lane == Scalar::i32 && has_avx512) {
        return length <= 16 ? Permutation{"llvm.x86.avx512.permvar.si.512", 16, 1, 1}
                            : Permutation{"llvm.x86.avx512.vpermi2var.d.512", 32, 2, 8};
    }
    if (lane == Scalar::i32 && out.has(InstructionSet::avx2)) {
        return Permutation{"llvm.x86.avx2.permd", 8, 1, 4};
    }
    return std::nullopt;
}

/// The registers that hold one part of a table. A part that is shorter than a register repeats.
Operands load_part(Function& out, const Permutation& permutation, Scalar lane,
                   const Pointer& start) {
    const Type type{lane, permutation.part_length / permutation.registers};
    const std::uint32_t lanes = out.register_lanes(lane);
    Operands registers;
    for (std::uint32_t i = 0; i < permutation.registers; ++i) {
        const Operand loaded = out.load(type, out.offset(start, i * type.bytes()));
        registers.push_back(type.lanes == lanes ? loaded
                                                : shuffle(out, loaded, lanes, [&](std::uint32_t k) {
                                                      return k % type.lanes;
                                                  }));
    }
    return registers;
}

Operand permute(Function& out, const Permutation& permutation, const Operands& part,
                const Operand& indices) {
    const std::string& name = permutation.intrinsic;
    switch (part.size()) {
        case 1: return out.call(indices.type, name, part[0], indices);
        case 2: return out.call(indices.type, name, part[0], indices, part[1]);
        default: return out.call(indices.type, name, part[0], part[1], part[2], part[3], indices);
    }
}

Operand look_up_register(Function& out, const Permutation& permutation,
                         std::span<const Operands> parts, const Operand& indices) {
    if (parts.size() == 1) {
        return permute(out, permutation, parts[0],
                       permutation.needs_masked_index
                           ? out.binary("and", indices, permutation.part_length - 1)
                           : indices);
    }
    const std::size_t half = std::bit_ceil(parts.size()) / 2;
    const Operand low = look_up_register(out, permutation, parts.first(half), indices);
    const Operand high = look_up_register(out, permutation, parts.subspan(half), indices);
    const Operand bit = out.binary("and", indices, half * permutation.part_length);
    return out.select(out.compare("ne", bit, 0), high, low);
}

}  // namespace

std::optional<Operand> look_up_in_registers(Function& out, const ArrayMemory& table,
                                            const Operand& indices) {
    const std::uint64_t length = table.array->length;
    const Scalar lane = integer_of_size(ir::size_of(table.element));
    const std::optional<Permutation> permutation = permutation_for(out, lane, length);
    if (!permutation || length == 0 ||
        length > std::uint64_t{permutation->max_parts} * permutation->part_length) {
        return std::nullopt;
    }
    std::vector<Operands> parts;
    for (std::uint64_t first = 0; first < length; first += permutation->part_length) {
        const Pointer start = out.offset(table.start, first * ir::size_of(lane));
        parts.push_back(load_part(out, *permutation, lane, start));
    }
    const Operand found = for_each_register(
        out, out.resize(indices, lane), out.register_lanes(lane),
        [&](const Operand& some) { return look_up_register(out, *permutation, parts, some); });
    return out.bitcast(found, table.element);
}

}  // namespace polyglaze::compiler::llvm
