#pragma once

#include <algorithm>
#include <cstdint>

namespace polyglaze::drivers {

/// The architecture, as in `sm_90`, whose PTX we write for an NVIDIA card of that compute
/// capability. Some instructions of Hopper came only with CUDA 12, so an older driver gets the code
/// for Ada.
constexpr int ptx_architecture(std::uint64_t major, std::uint64_t minor, bool has_cuda_12) {
    constexpr int ada = 89;
    const auto architecture = static_cast<int>(10 * major + minor);
    return has_cuda_12 ? architecture : std::min(architecture, ada);
}

}  // namespace polyglaze::drivers
