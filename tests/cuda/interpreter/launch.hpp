#pragma once

#include <span>

#include "module.hpp"

// Running a kernel.

namespace polyglaze::test::ptx {

/// Something that ends a kernel on a GPU, or whose result PTX leaves undefined.
class Fault : public std::runtime_error {
public:
    enum class Kind : std::uint8_t { illegal_address, misaligned_address, illegal_instruction };

    Fault(Kind of_kind, const std::string& message) : std::runtime_error(message), kind(of_kind) {}

    Kind kind;
};

/// A live allocation in global memory.
struct Allocation {
    std::uint64_t address = 0;
    std::span<std::byte> bytes;
};

struct Launch {
    const Kernel* kernel = nullptr;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    std::size_t dynamic_shared_bytes = 0;
    std::vector<std::byte> parameters;
    std::uint64_t module_variables = 0;  ///< Their address.
};

/// Gives the allocation that holds an address, or an empty one.
using FindAllocation = std::function<Allocation(std::uint64_t address)>;

/// Runs the blocks in order, and each warp of a block alone until it reaches a barrier or spins.
/// Raises `Fault`. Only one thread may call it at a time.
void run(const Launch& launch, const FindAllocation& find_allocation);

}  // namespace polyglaze::test::ptx
