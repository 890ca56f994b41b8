#include "drivers/registry.hpp"

#include <utility>

#include "base/fail.hpp"
#include "drivers/cuda/driver.hpp"
#include "drivers/gl/driver.hpp"
#include "drivers/native/driver.hpp"
#include "drivers/opencl/driver.hpp"
#include "drivers/vulkan/driver.hpp"

namespace polyglaze::drivers {

std::vector<Driver> registry() {
    return {
        native::driver(), cuda::driver(), vulkan::driver(), opencl::driver(), gl::driver(),
    };
}

std::vector<hal::Adapter> adopt(const std::any& context) {
    for (const Driver& driver : registry()) {
        if (auto adapters = driver.adopt ? driver.adopt(context) : std::nullopt) {
            return std::move(*adapters);
        }
    }
    base::fail(ErrorCode::internal, "no driver can adopt that kind of context");
}

std::string_view installation_advice() {
    return "to run on the CPU, install libpolyglaze-native.so beside libpolyglaze; to run on a "
           "GPU, install its CUDA, Vulkan, OpenCL or EGL driver";
}

}  // namespace polyglaze::drivers
