#pragma once

#include <bit>
#include <utility>

#include "launch.hpp"
#include "syntax.hpp"

// What instructions work on: a warp's registers, and the memory that it sees.

namespace polyglaze::test::ptx {

inline constexpr unsigned warp_size = 32;

/// One register in all lanes.
using Row = std::array<std::uint64_t, warp_size>;

enum class Space : std::uint8_t { generic, global, shared, local, param };

/// Where a state space starts among the generic addresses. Each but global memory takes 4 GiB.
constexpr std::uint64_t window_of(Space space) {
    return space <= Space::global ? 0 : (0xffff'0000ULL + static_cast<unsigned>(space)) << 32;
}

/// The memory of the block that is running.
class BlockMemory {
public:
    BlockMemory(const Launch& launch, const FindAllocation& find_allocation);

    /// Fills shared and local memory with garbage, for the next block.
    void scramble();

    /// Raises `Fault` unless all the bytes exist, and their address is a multiple of their number.
    std::byte* locate(Space space, std::uint64_t address, std::size_t bytes, unsigned thread);

private:
    const FindAllocation& find_allocation_;
    Allocation latest_;
    std::size_t local_bytes_;
    std::vector<std::byte> parameters_;
    std::vector<std::byte> shared_;
    std::vector<std::byte> local_;
};

class Warp {
public:
    Warp(std::span<Row> registers, BlockMemory& memory, unsigned first_thread, unsigned threads);

    Row& operator[](Register index) { return registers_[index]; }

    std::byte* locate(Space space, std::uint64_t address, std::size_t bytes, unsigned lane) {
        return memory_.locate(space, address, bytes, first_thread_ + lane);
    }

    /// The lanes in which a predicate is true.
    Lanes lanes_where(Register predicate);

    /// The lanes that have not exited.
    Lanes live_lanes() const { return live_; }

    bool can_run() const { return (live_ & ~at_barrier_) != 0; }

    /// Puts all lanes at the first instruction.
    void start();

    /// Runs until all lanes have exited or wait at a barrier, or until other warps should have a
    /// turn. The lanes that are furthest behind run first, so that diverged lanes meet again.
    void run(const std::vector<Instruction>& instructions);

    void leave_barrier() { at_barrier_ = 0; }

private:
    void run_together(const std::vector<Instruction>& instructions, Lanes lanes, std::size_t first,
                      std::size_t others);
    void move_to(std::size_t position, Lanes lanes);

    std::span<Row> registers_;
    BlockMemory& memory_;
    unsigned first_thread_;
    Lanes all_;
    Lanes live_ = 0;
    Lanes at_barrier_ = 0;
    std::array<std::size_t, warp_size> positions_{};
};

template <class Visit>
void for_each_lane(Lanes lanes, const Visit& visit) {
    for (; lanes != 0; lanes &= lanes - 1) {
        visit(static_cast<unsigned>(std::countr_zero(lanes)));
    }
}

/// The operation that sets the first operand to a function of the contents of the next `Count`.
template <std::size_t Count, class Function>
Operation lanewise(const Syntax& syntax, Function function) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) -> Operation {
        const std::array<Register, Count> sources{syntax[Index + 1]...};
        return [function, sources, destination = syntax[0]](Warp& warp, Lanes lanes) {
            const std::array<const Row*, Count> rows{&warp[sources[Index]]...};
            const Function local = function;  // A store to a register cannot change this copy.
            Row& results = warp[destination];
            for_each_lane(lanes,
                          [&](unsigned lane) { results[lane] = local((*rows[Index])[lane]...); });
        };
    }(std::make_index_sequence<Count>());
}

}  // namespace polyglaze::test::ptx
