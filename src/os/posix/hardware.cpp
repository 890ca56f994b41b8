#include "os/hardware.hpp"

#include <sys/mman.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>

#include "base/text.hpp"

namespace polyglaze::os {
namespace {

#ifdef __x86_64__

/// EAX, EBX, ECX and EDX.
std::array<unsigned, 4> cpuid_leaf(unsigned leaf) {
    std::array<unsigned, 4> registers{};
    auto& [a, b, c, d] = registers;
    __cpuid(leaf, a, b, c, d);
    return registers;
}

template <std::size_t Count>
std::string letters_in(const std::array<unsigned, Count>& registers) {
    const auto letters = std::bit_cast<std::array<char, 4 * Count>>(registers);
    return {letters.begin(), std::ranges::find(letters, '\0')};
}

Processor identify_processor() {
    const auto [highest_leaf, b, c, d] = cpuid_leaf(0);
    std::string name;
    for (const unsigned leaf : {0x8000'0002U, 0x8000'0003U, 0x8000'0004U}) {
        name += letters_in(cpuid_leaf(leaf));
    }
    return {.vendor = letters_in(std::array{b, d, c}),
            .name = std::string(base::trim(name)),
            .model = fmt::format("{:x}", cpuid_leaf(1)[0])};
}

#else

Processor identify_processor() {
    Processor processor{.vendor = "Arm", .name = "AArch64"};
    std::ifstream("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1") >> processor.model;
    return processor;
}

#endif

bool any_exists(std::initializer_list<const char*> files) {
    return std::ranges::any_of(files, [](const char* file) { return access(file, F_OK) == 0; });
}

}  // namespace

Processor describe_processor() {
    Processor processor = identify_processor();
    processor.l1_cache_bytes = std::max(sysconf(_SC_LEVEL1_DCACHE_SIZE), 0L);
    processor.l2_cache_bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L);
    return processor;
}

/// NVIDIA's driver may create its device files only when it is first used, so its entry in /proc
/// counts too. /dev/dxg is that of Windows's subsystem for Linux, and the last ones are of phones
/// and embedded boards.
bool has_gpu_device_files() {
    return has_nvidia_device_files() || any_exists({"/dev/dri", "/dev/kfd", "/dev/mali",
                                                    "/dev/mali0", "/dev/galcore", "/dev/kgsl-3d0"});
}

bool has_nvidia_device_files() {
    return any_exists({"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/nvmap", "/dev/dxg"});
}

void prefer_huge_pages(std::byte* first, std::size_t bytes) noexcept {
    constexpr std::size_t huge_page = 2 << 20;
    if (bytes >= 2 * huge_page) {
        const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(first) % huge_page;
        madvise(first + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
    }
}

}  // namespace polyglaze::os
