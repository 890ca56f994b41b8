#pragma once

#include <cstdint>
#include <string>

// Descriptions of devices and drivers. They are plain values, usable from any thread. Later
// releases may add fields at the end.

namespace polyglaze {

enum class DeviceKind { gpu, accelerator, cpu };

struct DeviceLimits {
    std::uint64_t memory = 0;          ///< Total bytes. An estimate if the API does not report it.
    std::uint64_t max_allocation = 0;  ///< Bytes in one buffer.
    std::uint64_t shared_memory = 0;   ///< Bytes that one work group can share.
    std::uint64_t max_group_size = 0;  ///< Invocations in one work group.
    std::uint64_t compute_units = 0;   ///< 0 if the API does not report it.
    bool doubles = false;              ///< Whether filters may use `double`.
    bool unified_memory = false;       ///< Whether it shares the host's memory.
    bool bit_operations = true;        ///< Whether filters may use bitwise operators and `uint`.
    std::uint64_t max_texture_edge = 0;  ///< In pixels. 0 for a device that has no textures.

    /// The invocations in a subgroup, or 0 if kernels may not use subgroup operations.
    std::uint32_t subgroup_size = 0;
};

struct DeviceInfo {
    std::string id;   ///< Such as "opencl:0".
    std::string api;  ///< "native", "cuda", "vulkan", "opencl", "gl-compute" or "gl-fragment".
    std::string name;
    std::string vendor;
    std::string driver;  ///< The driver's name and version.
    DeviceKind kind = DeviceKind::gpu;
    DeviceLimits limits;
    bool was_probed = false;  ///< Whether its driver was tried in a helper process first.
};

/// A driver that is installed or configured, but that offers no usable device.
struct UnusableDriver {
    std::string api;
    std::string name;
    std::string reason;
};

}  // namespace polyglaze
