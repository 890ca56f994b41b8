#include "compiler/backends/llvm/memory/register_runs.hpp"

#include <algorithm>
#include <span>

#include "compiler/backends/llvm/shuffles.hpp"

namespace polyglaze::compiler::llvm {
namespace {

using LaneSource = std::function<std::uint32_t(std::uint32_t)>;

/// One register, whose lane k is lane `source_of(k)` of all the registers in a row. The lanes for
/// which that is beyond them are left undefined.
Operand picked(Function& out, std::span<const Operand> registers, const LaneSource& source_of) {
    const std::uint32_t lanes = registers[0].lanes();
    if (registers.size() == 1) {
        return shuffle(out, registers[0], lanes, [&](auto k) { return source_of(k) % lanes; });
    }
    Operand result = shuffle_pair(out, registers[0], registers[1], lanes,
                                  [&](auto k) { return source_of(k) % (2 * lanes); });
    for (std::uint32_t next = 2; next < registers.size(); ++next) {
        result = shuffle_pair(out, result, registers[next], lanes, [&](std::uint32_t k) {
            return source_of(k) / lanes == next ? lanes + source_of(k) % lanes : k;
        });
    }
    return result;
}

/// Separates the members of the runs that fill these registers. Four take two steps, which share
/// their permutations.
Operands separated(Function& out, const Operands& registers) {
    const auto run_length = static_cast<std::uint32_t>(registers.size());
    if (run_length == 4) {
        const Operands front = separated(out, {registers[0], registers[1]});
        const Operands back = separated(out, {registers[2], registers[3]});
        const Operands even = separated(out, {front[0], back[0]});
        const Operands odd = separated(out, {front[1], back[1]});
        return {even[0], odd[0], even[1], odd[1]};
    }
    Operands members;
    for (std::uint32_t member = 0; member < run_length; ++member) {
        members.push_back(picked(out, registers, [&](auto k) { return k * run_length + member; }));
    }
    return members;
}

/// The registers that hold the runs of these members, each of whose lanes is `spacing` elements.
Operands joined(Function& out, const Operands& members, std::uint32_t spacing) {
    const auto run_length = static_cast<std::uint32_t>(members.size());
    if (run_length == 4 && spacing == 1) {
        const Operands even = joined(out, {members[0], members[2]}, 1);
        const Operands odd = joined(out, {members[1], members[3]}, 1);
        const Operands front = joined(out, {even[0], odd[0]}, 1);
        const Operands back = joined(out, {even[1], odd[1]}, 1);
        return {front[0], front[1], back[0], back[1]};
    }
    const std::uint32_t lanes = members[0].lanes();
    Operands registers;
    for (std::uint32_t first = 0; first < run_length * lanes / spacing; first += lanes) {
        registers.push_back(picked(out, members, [&](std::uint32_t k) {
            return (first + k) % run_length * lanes + (first + k) / run_length * spacing % lanes;
        }));
    }
    return registers;
}

Operand widened_member(Function& out, const Operands& registers, std::uint32_t member,
                       std::uint32_t run_length, Scalar wide) {
    const Type type = registers[0].type;
    const auto spacing = static_cast<std::uint32_t>(size_of(wide) / size_of(type.scalar));
    const Operand spread =
        picked(out, registers, [&](std::uint32_t k) { return k / spacing * run_length + member; });
    const auto low_part = [&](std::uint32_t k) { return k % spacing == 0 ? k : type.lanes + k; };
    return out.bitcast(shuffle_pair(out, spread, constant(type, 0), type.lanes, low_part), wide);
}

/// Loads a register, but no more than `count` of its lanes. A masked load would be much slower.
Operand load_up_to(Function& out, Type type, const Pointer& from, std::uint32_t count) {
    if (count >= type.lanes) {
        return out.load(type, from);
    }
    const Operand part = out.load({type.scalar, count}, from);
    return shuffle_pair(out, part, {part.type, "poison"}, type.lanes,
                        [count](std::uint32_t k) { return std::min(k, count); });
}

}  // namespace

bool can_permute_runs(const Function& out, Scalar element, std::uint32_t run_length, Type member) {
    using enum hal::InstructionSet;
    return run_length > 1 && out.has(element == Scalar::i8 ? avx512_vbmi : avx512) &&
           member.lanes >= out.register_lanes(member.scalar);
}

Operands load_and_permute_runs(Function& out, const Pointer& first, Scalar element,
                               std::uint32_t run_length, Type member) {
    const std::uint32_t runs = out.register_lanes(member.scalar);
    const std::uint32_t lanes = out.register_lanes(element);
    std::vector<Operands> parts(run_length);
    for (std::uint32_t start = 0; start < member.lanes * run_length; start += runs * run_length) {
        Operands registers;
        for (std::uint32_t done = 0; done < runs * run_length; done += lanes) {
            const Pointer from = out.offset(first, element, int64(start + done));
            registers.push_back(
                load_up_to(out, {element, lanes}, from, member.lanes * run_length - start - done));
        }
        const Operands members = runs == lanes ? separated(out, registers) : Operands();
        for (std::uint32_t index = 0; index < run_length; ++index) {
            parts[index].push_back(
                runs == lanes ? members[index]
                              : widened_member(out, registers, index, run_length, member.scalar));
        }
    }
    Operands members;
    for (Operands& registers : parts) {
        members.push_back(concatenate(out, std::move(registers), member.lanes));
    }
    return members;
}

void permute_and_store_runs(Function& out, const Pointer& first, Scalar element,
                            const Operands& members) {
    const std::uint32_t runs = out.register_lanes(members[0].scalar());
    const std::uint32_t lanes = out.register_lanes(element);
    for (std::uint32_t run = 0; run < members[0].lanes(); run += runs) {
        Operands parts;
        for (const Operand& member : members) {
            parts.push_back(out.bitcast(slice(out, member, run, runs), element));
        }
        // What a store writes beyond its runs, the next one overwrites.
        std::uint32_t start = run * members.size();
        for (const Operand& filled : joined(out, parts, lanes / runs)) {
            const std::uint64_t rest = members[0].lanes() * members.size() - start;
            out.store(slice(out, filled, 0, std::min<std::uint64_t>(lanes, rest)),
                      out.offset(first, element, int64(start)));
            start += lanes;
        }
    }
}

}  // namespace polyglaze::compiler::llvm
