#pragma once

#include <string>
#include <vector>

#include "compute/built_kernel.hpp"

// Runs programs that a test has built in the IR on a real device.

namespace polyglaze::test {

using RawBytes = std::vector<std::uint8_t>;

struct DeviceRun {
    compute::KernelProgram kernel;
    std::vector<RawBytes> buffers;  ///< By slot. For a draw, the one target: a row of RGBA8 texels.
    std::vector<std::uint32_t> words;
};

/// Launches one work group, or draws to the whole target. Returns the buffers afterward.
std::vector<RawBytes> run_on(const runtime::DevicePtr& device, const DeviceRun& run);

}  // namespace polyglaze::test
