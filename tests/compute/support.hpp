#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "device/harness.hpp"

namespace polyglaze::test {

using Ints = std::vector<std::int32_t>;
using Floats = std::vector<float>;

/// The devices under test that can run compute kernels.
inline std::vector<Device> compute_devices() {
    std::vector<Device> devices = devices_under_test();
    std::erase_if(devices, [](const Device& device) { return device.info().api == "gl-fragment"; });
    return devices;
}

#define POLYGLAZE_COMPUTE_SUITE(suite) \
    INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(compute_devices()))

/// A file that the build has put beside the tests.
inline std::filesystem::path built_module(std::string_view name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

inline Kernel glsl(const std::string& body) {
    return Kernel::from_glsl("#version 450\n" + body);
}

inline Ints counting(std::size_t count, std::int32_t first = 0) {
    Ints numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

/// A test that runs once on each compute device. Every launch checks that this device did the work.
class ComputeTest : public testing::TestWithParam<Device> {
protected:
    static void launch(const Kernel& kernel, const Extent& groups,
                       const std::vector<KernelArgument>& arguments, LaunchOptions options = {}) {
        options.devices = {GetParam()};
        EXPECT_EQ(kernel.launch(groups, arguments, options).devices(), options.devices);
    }

    static bool is_native_device() { return GetParam().info().api == "native"; }
    static bool is_opencl() { return GetParam().info().api == "opencl"; }

    static bool takes_opencl_c_or_glsl() {
        return is_opencl() || GetParam().info().api == "gl-compute";
    }
};

/// A test of every OpenCL device, the native one, and one each of Vulkan and gl-compute together.
/// There must be at least as many OpenCL devices as POLYGLAZE_TEST_OPENCL_DEVICES says.
class Together : public testing::Test {
protected:
    void SetUp() override {
        for (const Device& device : Device::all()) {
            if (device.info().api == "opencl") {
                devices.push_back(Device::find(device.info().id));
            }
        }
        const char* wanted = std::getenv("POLYGLAZE_TEST_OPENCL_DEVICES");  // NOLINT(*-mt-unsafe)
        ASSERT_GE(devices.size(), std::stoul(wanted != nullptr ? wanted : "1"));
        devices.push_back(Device::find("vulkan"));
        devices.push_back(Device::find("native"));
        devices.push_back(Device::find("gl-compute"));
    }

    bool are_all_devices(const std::vector<Device>& used) const {
        return std::ranges::is_permutation(used, devices);
    }

    std::vector<Device> devices;
};

}  // namespace polyglaze::test
