#include "drivers/native/driver.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "drivers/native/code/machine_code.hpp"
#include "drivers/native/device.hpp"
#include "drivers/native/thread_pool.hpp"
#include "os/environment.hpp"
#include "os/hardware.hpp"
#include "os/resource_limits.hpp"

namespace polyglaze::native {
namespace {

using hal::InstructionSet;

/// In the order of `InstructionSet`.
constexpr std::array<std::string_view, 5> instruction_set_names{"sse2", "avx2", "avx512",
                                                                "avx512_vbmi", "neon"};

/// Nothing for an architecture that the back end does not know.
std::optional<InstructionSet> widest_instruction_set() {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2")) {
        return InstructionSet::sse2;
    }
    if (!__builtin_cpu_supports("avx512cd") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
        return InstructionSet::avx2;
    }
    return __builtin_cpu_supports("avx512vbmi") ? InstructionSet::avx512_vbmi
                                                : InstructionSet::avx512;
#elif defined(__aarch64__)
    return InstructionSet::neon;
#else
    return std::nullopt;
#endif
}

/// Applies POLYGLAZE_CPU. A set of another architecture limits nothing.
InstructionSet limited_by_environment(InstructionSet widest) {
    const std::optional<std::string> word = os::environment("POLYGLAZE_CPU");
    if (!word) {
        return widest;
    }
    const auto* const found = std::ranges::find(instruction_set_names, base::lower_case(*word));
    if (found == instruction_set_names.end()) {
        base::fail(ErrorCode::invalid_argument, "POLYGLAZE_CPU is '{}'; it must be one of {}",
                   *word, fmt::join(instruction_set_names, ", "));
    }
    const auto limit = static_cast<InstructionSet>(found - instruction_set_names.begin());
    return widest == InstructionSet::neon ? widest : std::min(widest, limit);
}

DeviceLimits limits_of_host() {
    // A kernel indexes a buffer with 32 bits.
    constexpr std::uint64_t largest_buffer = std::uint64_t{1} << 31;
    // It is the same for all instruction sets, so that results are. Kernels for GPUs expect it,
    // too.
    constexpr std::uint32_t subgroup_size = 32;
    const std::uint64_t memory = os::usable_memory();
    return {.memory = memory,
            .max_allocation = std::min(memory, largest_buffer),
            .shared_memory = 1 << 20,
            .max_group_size = 1024,
            .compute_units = ThreadPool::of_process().thread_limit(),
            .doubles = true,
            .unified_memory = true,
            .subgroup_size = subgroup_size};
}

hal::Description describe_host(InstructionSet instructions) {
    const os::Processor processor = os::describe_processor();
    hal::Description info;
    info.api = info.family = api_name;
    info.name = fmt::format("{} with {}", processor.name,
                            instruction_set_names.at(static_cast<std::size_t>(instructions)));
    info.vendor = processor.vendor;
    info.driver = fmt::format("Polyglaze {}", base::release());
    info.kind = DeviceKind::cpu;
    info.limits = limits_of_host();
    info.code = {.format = hal::CodeFormat::llvm_ir,
                 .instructions = instructions,
                 .cpu_model = fmt::format("{} {}", processor.vendor, processor.model)};
    info.runs_groups_as_loops = true;
    info.vector_width = hal::vector_width_of(instructions);
    if (processor.l1_cache_bytes > 0 && processor.l2_cache_bytes > 0) {
        info.l1_cache_bytes = processor.l1_cache_bytes;
        info.l2_cache_bytes = processor.l2_cache_bytes;
    }
    info.max_groups = {1U << 31, 1U << 16, 1U << 16};  // Their product must fit 64 bits.
    info.is_host = true;
    info.shares_host_memory = true;
    info.pinned_memory_outlives_device = true;
    return info;
}

hal::Discovery discover_host(const drivers::Search& /*search*/,
                             const drivers::Sources& /*trusted*/) {
    const std::optional<InstructionSet> widest = widest_instruction_set();
    if (!widest) {
        return {{}, {{api_name, "CPU", "it is neither x86-64 nor AArch64"}}};
    }
    if (!has_compiler()) {
        return {{}, {{api_name, "CPU", "libpolyglaze-native.so is not installed"}}};
    }
    const hal::Description info = describe_host(limited_by_environment(*widest));
    return {{{info, [target = info.code] { return open_device(target); }}}};
}

}  // namespace

drivers::Driver driver() {
    return {.name = api_name, .apis = {api_name}, .discover = discover_host, .may_offer_gpu = [] {
                return false;
            }};
}

void set_threads(unsigned count) {
    ThreadPool::of_process().set_thread_limit(count);
}

}  // namespace polyglaze::native
