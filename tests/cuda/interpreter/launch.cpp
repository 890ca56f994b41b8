#include "launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/immortal.hpp"
#include "warp.hpp"

namespace polyglaze::test::ptx {
namespace {

using Triple = std::array<unsigned, 3>;

std::uint64_t volume_of(const Triple& shape) {
    return std::uint64_t{shape[0]} * shape[1] * shape[2];
}

Triple position_in(const Triple& shape, std::uint64_t index) {
    return {static_cast<unsigned>(index % shape[0]),
            static_cast<unsigned>(index / shape[0] % shape[1]),
            static_cast<unsigned>(index / shape[0] / shape[1])};
}

/// `vector` is an index into `vector_registers`.
void set_vector(Warp& warp, Register vector, unsigned lane, const Triple& value) {
    for (Register axis = 0; axis < 3; ++axis) {
        warp[3 * vector + axis][lane] = value[axis];
    }
}

void set_constants(Warp& warp, unsigned index, const Launch& launch) {
    for (const Kernel::Constant& constant : launch.kernel->constants) {
        warp[constant.place].fill(constant.bits +
                                  (constant.is_in_module ? launch.module_variables : 0));
    }
    warp[warp_register].fill(index);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        set_vector(warp, 0, lane, position_in(launch.block, index * warp_size + lane));
        set_vector(warp, 1, lane, launch.block);
        set_vector(warp, 3, lane, launch.grid);
        warp[lane_register][lane] = lane;
    }
}

/// As on a GPU, a thread that has exited counts as having reached every barrier.
void run_block(std::vector<Warp>& warps, const Kernel& kernel) {
    const auto is_live = [](const Warp& warp) { return warp.live_lanes() != 0; };
    while (std::ranges::any_of(warps, is_live)) {
        for (Warp& warp : warps) {
            warp.run(kernel.instructions);
        }
        if (std::ranges::none_of(warps, &Warp::can_run)) {
            std::ranges::for_each(warps, &Warp::leave_barrier);
        }
    }
}

}  // namespace

BlockMemory::BlockMemory(const Launch& launch, const FindAllocation& find_allocation)
    : find_allocation_(find_allocation),
      local_bytes_(launch.kernel->local_bytes),
      parameters_(launch.parameters),
      shared_(launch.kernel->shared_bytes + launch.dynamic_shared_bytes),
      local_(local_bytes_ * volume_of(launch.block)) {}

void BlockMemory::scramble() {
    std::ranges::fill(shared_, std::byte{0xff});
    std::ranges::fill(local_, std::byte{0xff});
}

std::byte* BlockMemory::locate(Space space, std::uint64_t address, std::size_t bytes,
                               unsigned thread) {
    if (space == Space::generic) {
        space = Space::global;
        for (const Space other : {Space::shared, Space::local, Space::param}) {
            space = address >> 32 == window_of(other) >> 32 ? other : space;
        }
    }
    std::span<std::byte> memory;
    std::uint64_t offset = static_cast<std::uint32_t>(address);
    switch (space) {
        case Space::shared: memory = shared_; break;
        case Space::param: memory = parameters_; break;
        case Space::local:
            memory = std::span(local_).subspan(thread * local_bytes_, local_bytes_);
            break;
        default:
            if (address - latest_.address >= latest_.bytes.size()) {
                latest_ = find_allocation_(address);
            }
            memory = latest_.bytes;
            offset = address - latest_.address;
    }
    if (offset >= memory.size() || bytes > memory.size() - offset) {
        throw Fault(Fault::Kind::illegal_address,
                    fmt::format("thread {} has no {} bytes at {:#x}", thread, bytes, address));
    }
    if ((address & (bytes - 1)) != 0) {
        throw Fault(Fault::Kind::misaligned_address,
                    fmt::format("{:#x} is not a multiple of {}", address, bytes));
    }
    return &memory[offset];
}

Warp::Warp(std::span<Row> registers, BlockMemory& memory, unsigned first_thread, unsigned threads)
    : registers_(registers),
      memory_(memory),
      first_thread_(first_thread),
      all_(~Lanes{0} >> (warp_size - threads)) {}

Lanes Warp::lanes_where(Register predicate) {
    Lanes lanes = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        lanes |= static_cast<Lanes>(registers_[predicate][lane] & 1) << lane;
    }
    return lanes;
}

void Warp::start() {
    live_ = all_;
    positions_.fill(0);
}

void Warp::move_to(std::size_t position, Lanes lanes) {
    for_each_lane(lanes, [&](unsigned lane) { positions_[lane] = position; });
}

void Warp::run(const std::vector<Instruction>& instructions) {
    constexpr int branches_in_a_turn = 10'000;
    for (int turn = 0; turn < branches_in_a_turn && can_run(); ++turn) {
        std::size_t first = std::numeric_limits<std::size_t>::max();
        std::size_t second = first;
        Lanes lanes = 0;
        for_each_lane(live_ & ~at_barrier_, [&](unsigned lane) {
            const std::size_t position = positions_[lane];
            if (position < first) {
                second = std::exchange(first, position);
                lanes = 0;
            }
            if (position == first) {
                lanes |= 1U << lane;
            } else {
                second = std::min(second, position);
            }
        });
        run_together(instructions, lanes, first, second);
    }
}

/// Runs lanes from `first` until one of them leaves the straight path, or until they reach the
/// position of `others`.
void Warp::run_together(const std::vector<Instruction>& instructions, Lanes lanes,
                        std::size_t first, std::size_t others) {
    for (std::size_t position = first; position != others; ++position) {
        const Instruction& instruction = instructions[position];
        Lanes active = lanes;
        if (instruction.guard) {
            const Lanes truth = lanes_where(*instruction.guard);
            active &= instruction.is_guard_negated ? ~truth : truth;
        }
        if (active == 0) {
            continue;
        }
        if (instruction.kind == Instruction::Kind::operation) {
            try {
                instruction.operation(*this, active);
            } catch (const Fault& fault) {
                throw Fault(fault.kind, fmt::format("line {}: {}", instruction.line, fault.what()));
            }
            continue;
        }
        move_to(position + 1, lanes);
        switch (instruction.kind) {
            case Instruction::Kind::branch: move_to(instruction.target, active); break;
            case Instruction::Kind::barrier: at_barrier_ |= active; break;
            default: live_ &= ~active;
        }
        return;
    }
    move_to(others, lanes);
}

void run(const Launch& launch, const FindAllocation& find_allocation) {
    const Kernel& kernel = *launch.kernel;
    const auto threads = static_cast<unsigned>(volume_of(launch.block));
    const unsigned warp_count = (threads + warp_size - 1) / warp_size;

    // Each launch finds what earlier ones have left in the registers.
    static base::Immortal<std::vector<Row>> registers;
    const std::size_t count = kernel.register_count;
    registers->resize(std::max(registers->size(), warp_count * count));

    BlockMemory memory(launch, find_allocation);
    std::vector<Warp> warps;
    for (unsigned index = 0; index < warp_count; ++index) {
        const unsigned first = index * warp_size;
        warps.emplace_back(std::span(*registers).subspan(index * count, count), memory, first,
                           std::min(warp_size, threads - first));
        set_constants(warps.back(), index, launch);
    }
    for (std::uint64_t block = 0; block < volume_of(launch.grid); ++block) {
        const Triple position = position_in(launch.grid, block);
        memory.scramble();
        for (Warp& warp : warps) {
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                set_vector(warp, 2, lane, position);
            }
            warp.start();
        }
        run_block(warps, kernel);
    }
}

}  // namespace polyglaze::test::ptx
