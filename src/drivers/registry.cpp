#include "drivers/registry.hpp"

#include <utility>

#include "base/fail.hpp"
#include "drivers/gl/driver.hpp"
#include "drivers/opencl/driver.hpp"

namespace polyglaze::drivers {

std::vector<Driver> registry() {
    return {
        opencl::driver(),
        gl::driver(),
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
    return "install your GPU's OpenCL or EGL driver, or PoCL to run on the CPU (on Debian and "
           "Ubuntu: apt install pocl-opencl-icd)";
}

}  // namespace polyglaze::drivers
