#include "compiler/backends/llvm/shuffles.hpp"

#include <algorithm>

namespace polyglaze::compiler::llvm {
namespace {

Operand lane_sources(std::uint32_t lanes,
                     const std::function<std::uint32_t(std::uint32_t)>& source_of) {
    std::vector<ir::Bits> sources(lanes);
    for (std::uint32_t lane = 0; lane < lanes; ++lane) {
        sources[lane] = source_of(lane);
    }
    return constant_vector(Scalar::i32, sources);
}

/// Joins neighbors until no more than `count` vectors are left. A missing one is undefined.
Operands join_pairs(Function& out, Operands parts, std::size_t count) {
    while (parts.size() > count) {
        const Type type = parts[0].type;
        parts.resize(parts.size() + parts.size() % 2, {type, "poison"});
        Operands joined;
        for (std::size_t i = 0; i < parts.size(); i += 2) {
            joined.push_back(
                shuffle_pair(out, parts[i], parts[i + 1], 2 * type.lanes, std::identity()));
        }
        parts = std::move(joined);
    }
    return parts;
}

Operand reduce_mask(Function& out, std::string_view operation, const Operand& mask) {
    if (mask.lanes() == 1) {
        return mask;
    }
    return out.call({Scalar::boolean},
                    fmt::format("llvm.vector.reduce.{}.{}", operation, mask.type.suffix()), mask);
}

}  // namespace

Operand shuffle(Function& out, const Operand& from, std::uint32_t lanes,
                const std::function<std::uint32_t(std::uint32_t)>& source_of) {
    if (lanes == 1) {
        return out.lane(from, source_of(0));
    }
    if (from.lanes() == 1) {
        return out.broadcast(from, lanes);
    }
    return shuffle_pair(out, from, {from.type, "poison"}, lanes, source_of);
}

Operand shuffle_pair(Function& out, const Operand& first, const Operand& second,
                     std::uint32_t lanes,
                     const std::function<std::uint32_t(std::uint32_t)>& source_of) {
    return out.emit({first.scalar(), lanes}, "shufflevector {}, {}, {}", first, second,
                    lane_sources(lanes, source_of));
}

Operand slice(Function& out, const Operand& from, std::uint32_t first, std::uint32_t lanes) {
    if (first == 0 && lanes == from.lanes()) {
        return from;
    }
    return shuffle(out, from, lanes,
                   [&](std::uint32_t lane) { return std::min(first + lane, from.lanes() - 1); });
}

Operands split(Function& out, const Operand& from, std::uint32_t lanes) {
    Operands parts;
    for (std::uint32_t first = 0; first < from.lanes(); first += lanes) {
        parts.push_back(slice(out, from, first, lanes));
    }
    return parts;
}

Operand concatenate(Function& out, Operands parts, std::uint32_t lanes) {
    return slice(out, join_pairs(out, std::move(parts), 1)[0], 0, lanes);
}

Operand for_each_register(Function& out, const Operand& from, std::uint32_t lanes,
                          const std::function<Operand(const Operand&)>& instruction) {
    Operands parts = split(out, from, lanes);
    std::ranges::transform(parts, parts.begin(), instruction);
    return concatenate(out, std::move(parts), from.lanes());
}

Operand interleave(Function& out, const Operands& members) {
    const auto run_length = static_cast<std::uint32_t>(members.size());
    const std::uint32_t lanes = members[0].lanes();
    if (run_length == 1) {
        return members[0];
    }
    if (lanes == 1) {
        const Type type{members[0].scalar(), run_length};
        Operand run{type, "poison"};
        for (std::uint32_t i = 0; i < run_length; ++i) {
            run = out.emit(type, "insertelement {}, {}, i32 {}", run, members[i], i);
        }
        return run;
    }
    // LLVM recognizes an interleaved store by one last shuffle of two halves.
    const Operands halves = join_pairs(out, members, 2);
    return shuffle_pair(out, halves[0], halves[1], run_length * lanes, [&](std::uint32_t lane) {
        return lane % run_length * lanes + lane / run_length;
    });
}

Operands deinterleave(Function& out, const Operand& runs, std::uint32_t run_length) {
    if (run_length == 1) {
        return {runs};
    }
    Operands members;
    for (std::uint32_t member = 0; member < run_length; ++member) {
        members.push_back(shuffle(out, runs, runs.lanes() / run_length,
                                  [&](std::uint32_t lane) { return lane * run_length + member; }));
    }
    return members;
}

Operand any_lane(Function& out, const Operand& mask) {
    return reduce_mask(out, "or", mask);
}

Operand all_lanes(Function& out, const Operand& mask) {
    return reduce_mask(out, "and", mask);
}

Operand lane_bits(Function& out, const Operand& mask) {
    const Operand none = constant(mask.type, 0);
    const auto source_of = [&](std::uint32_t lane) { return std::min(lane, mask.lanes()); };
    return out.emit({Scalar::i32}, "bitcast {} to i32",
                    shuffle_pair(out, mask, none, 32, source_of));
}

Operand shift_lanes(Function& out, const Operand& from, const Operand& fill,
                    std::uint32_t distance) {
    const std::uint32_t lanes = from.lanes();
    return shuffle_pair(out, out.broadcast(fill, lanes), from, lanes,
                        [&](std::uint32_t lane) { return lanes + lane - distance; });
}

}  // namespace polyglaze::compiler::llvm
