#include "drivers/native/code/machine_code.hpp"

#include "base/archive.hpp"
#include "base/digest.hpp"
#include "base/embedded.hpp"
#include "base/fail.hpp"
#include "drivers/native/code/linker.hpp"

// A binary is a checksum, the offsets of the two functions, and the linked code.

namespace polyglaze::native {
namespace {

/// It also covers what the code was made by and for.
std::string checksum_of(std::string_view contents, const hal::CodeTarget& target) {
    return base::pack(base::digest(base::pack(base::build_id(), target, base::digest(contents))));
}

/// Sets the thread's floating-point mode while it lives: no traps, rounding to nearest, and zeros
/// for denormal operands and results, which would otherwise take a hundred times as long.
class KernelFloatMode {
public:
    KernelFloatMode() { set(for_kernels); }
    ~KernelFloatMode() { set(saved_); }

    KernelFloatMode(const KernelFloatMode&) = delete;
    KernelFloatMode& operator=(const KernelFloatMode&) = delete;

private:
#ifdef __x86_64__
    static constexpr std::uint64_t for_kernels = 0x9fc0;
    static std::uint64_t get() { return __builtin_ia32_stmxcsr(); }
    static void set(std::uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
    static constexpr std::uint64_t for_kernels = 1 << 24;
    static std::uint64_t get() {
        std::uint64_t mode = 0;
        asm volatile("mrs %0, fpcr" : "=r"(mode));
        return mode;
    }
    static void set(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else  // The back end writes no code for such a CPU.
    static constexpr std::uint64_t for_kernels = 0;
    static std::uint64_t get() { return 0; }
    static void set(std::uint64_t /*mode*/) {}
#endif

    std::uint64_t saved_ = get();
};

}  // namespace

std::string compile_to_binary(std::string_view llvm_ir, const hal::CodeTarget& target) {
    const LinkedCode code = link(compile_modules(llvm_ir));
    const std::string contents = base::pack(code.offset_of(hal::cpu_scratch_symbol),
                                            code.offset_of(hal::cpu_kernel_symbol), code.bytes);
    return checksum_of(contents, target) + contents;
}

MachineCode::MachineCode(std::string_view binary, const hal::CodeTarget& target) {
    const std::size_t checksum_size = std::min(binary.size(), base::pack(base::Digest()).size());
    const std::string_view contents = binary.substr(checksum_size);
    if (binary.substr(0, checksum_size) != checksum_of(contents, target)) {
        base::fail(ErrorCode::build_failed,
                   "the binary is damaged, or was made by another version or for another CPU");
    }
    base::Unpacker unpacker(contents);
    const auto scratch_offset = unpacker.next<std::uint64_t>();
    const auto kernel_offset = unpacker.next<std::uint64_t>();
    memory_ = os::ExecutableMemory(unpacker.next<std::string>());
    scratch_bytes_ = memory_.function_at<hal::CpuScratchFunction>(scratch_offset);
    kernel_ = memory_.function_at<hal::CpuKernelFunction>(kernel_offset);
}

void MachineCode::run(const hal::CpuBuffer* buffers, const void* words,
                      const hal::CpuGroups& groups, std::byte* scratch) const noexcept {
    const KernelFloatMode mode;
    kernel_(buffers, words, &groups, scratch);
}

}  // namespace polyglaze::native
