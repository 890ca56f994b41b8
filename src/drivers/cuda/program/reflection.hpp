#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hal/program.hpp"

namespace polyglaze::cuda {

/// What the text of a user's PTX says about one of its kernels.
struct Signature {
    /// The declared parameters. If the kernel uses dynamic shared memory, a last one stands for it.
    std::vector<KernelParameter> parameters;

    std::vector<std::uint64_t> parameter_bytes;  ///< For each parameter. 0 for shared memory.
    std::array<std::uint32_t, 3> group_size{};   ///< From `.reqntid`. Zeros without that.
};

/// Reads the declaration of a kernel in PTX that the driver has accepted.
Signature read_signature(std::string_view ptx, std::string_view entry_point);

}  // namespace polyglaze::cuda
