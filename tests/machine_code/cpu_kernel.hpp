#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "compiler/backends/kernel_code.hpp"
#include "drivers/native/code/machine_code.hpp"
#include "emulator.hpp"

namespace polyglaze::test {

/// A program as machine code. No optimization pass runs on it but the expansion of operations.
class CpuKernel {
public:
    CpuKernel(ir::Program program, hal::InstructionSet instructions);

    /// Runs that many work groups on the buffers, which are listed by slot. On the host, an
    /// inaccessible page follows each buffer and the scratch memory.
    void run(std::vector<std::string>& buffers, std::uint32_t groups,
             const std::vector<std::uint32_t>& words = {}) const;

private:
    compiler::KernelInterface kernel_interface_;
    std::optional<native::MachineCode> on_host_;
    std::optional<EmulatedKernel> emulated_;
};

/// Runs a test for each instruction set, and skips those that can be neither run nor emulated.
class InstructionSetTest : public testing::TestWithParam<hal::InstructionSet> {
public:
    static auto all() {
        using enum hal::InstructionSet;
        return testing::Values(sse2, avx2, avx512, avx512_vbmi, neon);
    }

    static std::string name_of(const testing::TestParamInfo<hal::InstructionSet>& tested);

protected:
    void SetUp() override;
};

/// The baseline of this machine's architecture.
hal::InstructionSet host_baseline();

}  // namespace polyglaze::test
