#pragma once

#include <array>
#include <atomic>
#include <string>

#include "drivers/native/code/machine_code.hpp"
#include "hal/command.hpp"
#include "hal/program.hpp"

// A kernel of the native device, and how its work groups are divided among threads.

namespace polyglaze::native {

/// Any number of threads may run it at once.
class Kernel final : public hal::Program {
public:
    /// Compiles LLVM IR, or loads a binary.
    Kernel(const hal::ProgramSource& source, const hal::CodeTarget& target);

    std::string binary() override { return binary_; }

    /// Runs a grid of work groups, and returns when all have ended. The calling thread runs them
    /// itself, with help from the `ThreadPool` if they take long enough. Raises `out_of_memory`
    /// before any has run, and `cancelled` if it is interrupted.
    void run(const hal::CpuBuffer* buffers, const void* words, const hal::Grid& grid);

private:
    std::string binary_;
    MachineCode code_;
    std::atomic<double> seconds_per_group_ = 0;  // In the latest launch.
};

}  // namespace polyglaze::native
