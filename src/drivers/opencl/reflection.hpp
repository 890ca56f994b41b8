#pragma once

#include <array>
#include <tuple>

#include "drivers/opencl/module.hpp"
#include "hal/driver.hpp"

// What a driver reports about a kernel, in OpenCL's own terms. These structs are part of the OpenCL
// platform's program binaries, which users store, so a change to their fields needs a new version
// of that format.

namespace polyglaze::opencl {

struct ParameterFacts {
    std::uint32_t address_space = 0;  ///< 0 if the driver does not tell. The rest is then empty.
    std::uint32_t access = 0;
    std::uint64_t qualifiers = 0;
    std::string type;
    std::string name;

    /// Whether it is an image. With most drivers this also sees through a typedef.
    bool is_image() const;

    /// Whether a kernel may write the memory that it is given.
    bool is_written() const;

    static auto fields(auto& self) {
        return std::tie(self.address_space, self.access, self.qualifiers, self.type, self.name);
    }
};

struct KernelFacts {
    std::string name;
    std::string attributes;
    std::vector<ParameterFacts> parameters;
    std::array<std::uint64_t, 3> required_group_size{};
    std::uint64_t max_group_size = 0;
    std::uint64_t preferred_group_multiple = 0;
    std::uint64_t local_bytes = 0;  ///< Not counting those that arguments ask for.
    std::uint64_t private_bytes = 0;

    static auto fields(auto& self) {
        return std::tie(self.name, self.attributes, self.parameters, self.required_group_size,
                        self.max_group_size, self.preferred_group_multiple, self.local_bytes,
                        self.private_bytes);
    }
};

/// Describes each kernel of an executable.
std::vector<KernelFacts> facts_of_kernels(const Module& module);

/// Describes a kernel in the common terms. A parameter that the driver does not describe has the
/// kind `unknown`, and its position as its name.
hal::Reflection reflect_kernel(const Kernel& kernel, cl_device_id device);

}  // namespace polyglaze::opencl
