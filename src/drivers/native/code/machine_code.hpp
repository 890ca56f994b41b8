#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "drivers/native/code/compiler.hpp"
#include "hal/code_format.hpp"
#include "hal/cpu_kernel.hpp"
#include "os/executable_memory.hpp"

// A kernel as machine code. Only compiling it needs LLVM, which is in a library of its own, so a
// process that finds all its kernels in the cache never loads that. Any thread may call anything
// here.

namespace polyglaze::native {

/// Compiles what the back end wrote for `target`, and returns a `CodeFormat::driver_binary`. Raises
/// `out_of_memory`, `build_failed`, or `unsupported` if the library cannot be loaded.
std::string compile_to_binary(std::string_view llvm_ir, const hal::CodeTarget& target);

/// A binary that is mapped for execution, until this object is destroyed.
class MachineCode {
public:
    /// Raises `build_failed` if the binary is damaged, or was made by another build of Polyglaze or
    /// for another target.
    MachineCode(std::string_view binary, const hal::CodeTarget& target);

    /// See `hal::CpuScratchFunction`.
    std::uint64_t scratch_bytes(const void* words) const { return scratch_bytes_(words); }

    /// See `hal::CpuKernelFunction`. During the call the thread rounds to nearest and flushes
    /// denormals to zero. A call costs some tens of nanoseconds, so give it many small groups.
    void run(const hal::CpuBuffer* buffers, const void* words, const hal::CpuGroups& groups,
             std::byte* scratch) const noexcept;

private:
    os::ExecutableMemory memory_;
    hal::CpuScratchFunction scratch_bytes_ = nullptr;
    hal::CpuKernelFunction kernel_ = nullptr;
};

}  // namespace polyglaze::native
