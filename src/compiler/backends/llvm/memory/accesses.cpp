#include "compiler/backends/llvm/memory/accesses.hpp"

#include "compiler/backends/llvm/arithmetic.hpp"
#include "compiler/backends/llvm/memory/register_runs.hpp"
#include "compiler/backends/llvm/shuffles.hpp"

namespace polyglaze::compiler::llvm {
namespace {

/// The registers of a shifted load then lie within `array_slack` of the elements that it gives.
constexpr std::int64_t max_shift = 8;

bool is_coherent(const ArrayMemory& memory) {
    return memory.array->sharing == ir::Sharing::coherent;
}

Operands as_stored(Function& out, const ArrayMemory& memory, Operands members) {
    for (Operand& member : members) {
        member = out.resize(member, memory.element);
    }
    return members;
}

/// Prefetches as many cache lines as an access to these runs spans, if the array asks for that.
void prefetch_beyond(Function& out, const ArrayMemory& memory, const Pointer& first,
                     std::uint32_t run_length, std::uint32_t lanes) {
    constexpr std::int64_t cache_line = 64;
    if (!memory.prefetch_distance || lanes == 1) {
        return;
    }
    const Pointer ahead = out.offset(first, Scalar::i8, *memory.prefetch_distance);
    const auto bytes = static_cast<std::int64_t>(Type{memory.element, run_length * lanes}.bytes());
    for (std::int64_t offset = 0; offset < bytes; offset += cache_line) {
        // To read data, into the second-level cache.
        out.call_void("llvm.prefetch.p0", out.offset(ahead, offset), int32(0), int32(2), int32(1));
    }
}

/// Writes a loop over the true lanes of `mask`, which copies each one's run to `address_of(lane)`.
void store_lane_by_lane(Function& out, const Operands& members, const Operand& mask,
                        const std::function<Pointer(const Operand&)>& address_of) {
    const Type run{members[0].scalar(), static_cast<std::uint32_t>(members.size())};
    const std::uint32_t lanes = members[0].lanes();
    const Pointer runs = out.temporary("runs");
    out.store(interleave(out, members), runs);
    const auto copy = [&](const Operand& lane) {
        const Pointer from = out.offset(runs, run.scalar, out.binary("mul", lane, run.lanes));
        out.store(out.load(run, from), address_of(lane));
    };
    if (mask.constant == 1) {
        out.repeat(int64(0), int64(lanes), 1, copy);
        return;
    }
    const Pointer flags = out.temporary("mask");
    out.store(out.cast("sext", out.broadcast(mask, lanes), Scalar::i8), flags);
    out.repeat(int64(0), int64(lanes), 1, [&](const Operand& lane) {
        const Operand flag = out.load({Scalar::i8}, out.offset(flags, Scalar::i8, lane));
        out.if_else(
            out.compare("ne", flag, 0), [&] { copy(lane); }, [] {});
    });
}

void store_masked_with_avx512(Function& out, const Pointer& first, const Operands& members,
                              const Operand& mask) {
    const Operand runs = interleave(out, members);
    Operand repeated = mask;
    if (members.size() > 1) {  // No instruction permutes the bits of a mask.
        const Operand wide = out.cast("sext", mask, integer_of_size(ir::size_of(runs.scalar())));
        const auto lane_of = [&](std::uint32_t scalar) { return scalar / members.size(); };
        repeated = out.compare("slt", shuffle(out, wide, runs.lanes(), lane_of), 0);
    }
    out.call_void(fmt::format("llvm.masked.store.{}.p0", runs.type.suffix()), runs, first, int32(1),
                  repeated);
}

std::string_view atomic_name(ir::Op op) {
    switch (op) {
        case ir::Op::iadd: return "add";
        case ir::Op::add: return "fadd";
        case ir::Op::smin: return "min";
        case ir::Op::smax: return "max";
        case ir::Op::umin: return "umin";
        case ir::Op::umax: return "umax";
        case ir::Op::bit_and: return "and";
        case ir::Op::bit_or: return "or";
        case ir::Op::bit_xor: return "xor";
        default: return "xchg";
    }
}

/// Only one thread ever sees a work group's shared memory.
Operand update_shared_word(Function& out, const Pointer& word, ir::Op op,
                           const Operands& operands) {
    Operand old = out.load(operands[0].type, word);
    Operand updated = operands[0];
    if (op == ir::Op::select) {
        updated = out.select(out.compare("eq", old, operands[1]), operands[0], old);
    } else if (op != ir::Op::copy) {
        updated = compute(out, op, old.type, {old, operands[0]});
    }
    out.store(updated, word);
    return old;
}

}  // namespace

Operands load_runs(Function& out, const ArrayMemory& memory, const Pointer& first,
                   std::uint32_t run_length, Type member) {
    prefetch_beyond(out, memory, first, run_length, member.lanes);
    if (can_permute_runs(out, memory.element, run_length, member)) {
        return load_and_permute_runs(out, first, memory.element, run_length, member);
    }
    const Type runs{memory.element, run_length * member.lanes};
    return deinterleave(out, out.load(runs, first, is_coherent(memory)), run_length);
}

bool can_load_shifted(const Function& out, const ArrayMemory& memory, Type type,
                      std::int64_t shift) {
    // Every third tap is still loaded, so that the load units and the shuffle units share the work.
    return out.has(hal::InstructionSet::avx512) && memory.array->is_dynamic() &&
           type.scalar == Scalar::f32 && type.lanes % out.register_lanes(type.scalar) == 0 &&
           std::abs(shift) <= max_shift && shift % 3 != 0;
}

Operand load_shifted(Function& out, const Pointer& center, Type type, std::int64_t shift) {
    const std::uint32_t width = out.register_lanes(type.scalar);
    // LLVM has the instruction that shifts by a constant only for integers.
    const auto load_register = [&](std::int64_t first) {
        return out.load({Scalar::i32, width}, out.offset(center, type.scalar, int64(first)));
    };
    const std::int64_t start = shift < 0 ? -std::int64_t{width} : 0;
    const auto source_of = [&](std::uint32_t lane) {
        return static_cast<std::uint32_t>(lane + shift - start);
    };
    Operands parts;
    for (std::int64_t first = start; first < start + type.lanes; first += width) {
        const Operand low = load_register(first);
        parts.push_back(shuffle_pair(out, low, load_register(first + width), width, source_of));
    }
    return out.bitcast(concatenate(out, std::move(parts), type.lanes), type.scalar);
}

void store_runs(Function& out, const ArrayMemory& memory, const Pointer& first,
                const Operands& members, const Operand& mask) {
    prefetch_beyond(out, memory, first, members.size(), members[0].lanes());
    const Operands stored = as_stored(out, memory, members);
    const auto store_all = [&] {
        if (can_permute_runs(out, memory.element, members.size(), members[0].type)) {
            permute_and_store_runs(out, first, memory.element, members);
        } else {
            out.store(interleave(out, stored), first, is_coherent(memory));
        }
    };
    const auto store_some = [&] {
        store_lane_by_lane(out, stored, mask, [&](const Operand& lane) {
            return out.offset(first, memory.element, out.binary("mul", lane, members.size()));
        });
    };
    if (mask.constant == 1) {
        store_all();
    } else if (mask.lanes() == 1) {
        out.if_else(mask, store_all, [] {});
    } else if (out.has(hal::InstructionSet::avx512)) {
        store_masked_with_avx512(out, first, stored, mask);
    } else {
        out.if_else(all_lanes(out, mask), store_all, store_some, Expect::mostly_true);
    }
}

void scatter_runs(Function& out, const ArrayMemory& memory, const Operand& indices,
                  const Operands& members, const Operand& mask) {
    const Pointer all_indices = out.temporary("indices");
    out.store(indices, all_indices);
    store_lane_by_lane(out, as_stored(out, memory, members), mask, [&](const Operand& lane) {
        return memory.at(out, out.load({Scalar::i32}, out.offset(all_indices, Scalar::i32, lane)));
    });
}

Operand write_atomic(Function& out, const ArrayMemory& memory, const Pointer& word, ir::Op op,
                     const Operands& operands) {
    const Type type{memory.element};
    if (memory.array->space == ir::Space::shared) {
        return update_shared_word(out, word, op, operands);
    }
    if (op == ir::Op::select) {
        const std::string outcome =
            out.name("cmpxchg {}, {}, {} monotonic monotonic", word, operands[1], operands[0]);
        return out.emit(type, "extractvalue {{ {}, i1 }} {}, 0", type, outcome);
    }
    return out.emit(type, "atomicrmw {} {}, {} monotonic", atomic_name(op), word, operands[0]);
}

}  // namespace polyglaze::compiler::llvm
