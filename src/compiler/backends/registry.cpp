#include "compiler/backends/registry.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "compiler/backends/glsl/backend.hpp"
#include "compiler/backends/llvm/backend.hpp"
#include "compiler/backends/opencl/backend.hpp"
#include "compiler/backends/ptx/backend.hpp"
#include "compiler/backends/spirv/backend.hpp"

namespace polyglaze::compiler {
namespace {

auto all_backends() {
    return std::array{
        &opencl_backend(), &glsl_backend(), &llvm_backend(), &ptx_backend(), &spirv_backend(),
    };
}

}  // namespace

const Backend& backend_for(hal::CodeFormat format) {
    for (const Backend* backend : all_backends()) {
        if (backend->format() == format) {
            return *backend;
        }
    }
    base::fail(ErrorCode::unsupported, "the compiler cannot write the code that the device takes");
}

std::vector<ExampleDevice> example_devices() {
    std::vector<ExampleDevice> devices;
    for (const Backend* backend : all_backends()) {
        std::ranges::move(backend->example_devices(), std::back_inserter(devices));
    }
    return devices;
}

}  // namespace polyglaze::compiler
