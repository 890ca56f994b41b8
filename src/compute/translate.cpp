#include "compute/translate.hpp"

#include <algorithm>

#include "base/archive.hpp"
#include "compiler/glsl/writer.hpp"
#include "compiler/ir/hoist.hpp"
#include "compiler/ir/lanes.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/opencl/writer.hpp"

namespace polyglaze::compute {
namespace {

compiler::OpenClTarget opencl_target(const hal::Description& device) {
    return {.hardware_exponentials = device.kind == DeviceKind::gpu,
            .doubles = device.limits.doubles};
}

compiler::GlslTarget glsl_target(const compiler::Shader& shader, const hal::Description& device) {
    return {device.glsl.version, device.glsl.es, shader.stage, device.glsl.uniform_vectors};
}

void require_within_limits(const compiler::KernelInterface& interface,
                           const hal::Description& device) {
    using compiler::KernelInterface;
    const std::uint64_t inputs =
        std::ranges::count(interface.memory, false, &KernelInterface::Memory::written) +
        (interface.blocks[KernelInterface::table].empty() ? 0 : 1);
    if (inputs > device.max_inputs) {
        base::fail(ErrorCode::limit_exceeded,
                   "it reads {} images and tables at once, and the device's limit is {}", inputs,
                   device.max_inputs);
    }
    if (interface.targets.size() > device.max_targets) {
        base::fail(ErrorCode::limit_exceeded,
                   "it has {} outputs, and the device has {} draw buffers",
                   interface.targets.size(), device.max_targets);
    }
}

}  // namespace

compiler::KernelCode translate(const compiler::Shader& shader, const hal::Description& device) {
    ir::Program program = compiler::lower(compiler::link(shader));
    ir::hoist_invariants(program);
    ir::merge_lanes(program, shader.lanes);
    compiler::KernelCode code = device.glsl.version == 0
                                    ? compiler::write_opencl(program, opencl_target(device))
                                    : compiler::write_glsl(program, glsl_target(shader, device));
    require_within_limits(code.interface, device);
    return code;
}

std::string translation_identity(const compiler::Shader& shader, const hal::Description& device) {
    return base::pack(opencl_target(device), glsl_target(shader, device), shader.identity());
}

}  // namespace polyglaze::compute
