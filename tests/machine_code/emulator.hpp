#pragma once

#include <span>
#include <string>

#include "drivers/native/code/linker.hpp"
#include "hal/cpu_kernel.hpp"

// Runs kernels for AArch64 on another architecture: LLVM's tools compile them, our linker makes
// them a program that needs no C library, and QEMU runs that.

namespace polyglaze::test {

bool has_emulator();

class EmulatedKernel {
public:
    explicit EmulatedKernel(const std::string& llvm_ir);

    void run(std::span<std::string* const> buffers, std::span<const std::uint32_t> words,
             const hal::CpuGroups& groups) const;

private:
    native::LinkedCode code_;
};

}  // namespace polyglaze::test
