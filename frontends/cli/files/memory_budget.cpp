#include "files/memory_budget.hpp"

#include <algorithm>

#include "os/resource_limits.hpp"

namespace polyglaze::cli {

std::uint64_t memory_budget(std::uint64_t memory_limit) {
    constexpr std::uint64_t smallest_budget = 256 << 20;
    if (memory_limit != 0) {
        return std::max(memory_limit, smallest_budget);
    }
    // Use half of the memory. The other half is for the devices and the encoder.
    static const std::uint64_t available = os::usable_memory();
    return available / 2;
}

}  // namespace polyglaze::cli
