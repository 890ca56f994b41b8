#include "compute/translate.hpp"

#include <algorithm>

#include "base/archive.hpp"
#include "compiler/backends/glsl/writer.hpp"
#include "compiler/backends/opencl/writer.hpp"
#include "compiler/limits.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/passes/coarsen.hpp"
#include "compiler/passes/loop_invariants.hpp"
#include "compiler/passes/trivial_phis.hpp"
#include "compiler/passes/unroll.hpp"
#include "compiler/passes/vectorize/vectorize.hpp"
#include "compute/grid.hpp"

namespace polyglaze::compute {
namespace {

compiler::OpenClTarget opencl_target(const hal::Description& device) {
    return {.hardware_exponentials = device.code.hardware_exponentials,
            .doubles = device.limits.doubles};
}

compiler::GlslTarget glsl_target(compiler::ShaderStage stage, const hal::Description& device) {
    return {device.code.version, device.code.es, stage, device.code.uniform_vectors};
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

std::uint64_t bytes_in(ir::Space space, const ir::Program& program) {
    std::uint64_t bytes = 0;
    for (const ir::Array& array : program.arrays) {
        if (array.space == space) {
            bytes += array.length * std::max<std::uint64_t>(ir::size_of(array.type), 4);
        }
    }
    return bytes;
}

void require_room_for_arrays(const ir::Program& program, const hal::Description& device) {
    if (const auto bytes = bytes_in(ir::Space::shared, program);
        bytes > device.limits.shared_memory) {
        base::fail(ErrorCode::limit_exceeded,
                   "it has {} bytes of shared memory, and the device's limit is {}", bytes,
                   device.limits.shared_memory);
    }
    if (device.keeps_locals_on_stack) {
        const auto [x, y, z] = program.group_size;
        compiler::require_within(bytes_in(ir::Space::local, program) * x * y * z,
                                 compiler::max_local_array_bytes_in_cpu_group,
                                 "bytes in the local arrays of a whole work group");
    }
}

compiler::KernelCode write_for(const ir::Program& program, compiler::ShaderStage stage,
                               const hal::Description& device) {
    compiler::KernelCode code = device.code.format == hal::CodeFormat::opencl_c
                                    ? compiler::write_opencl(program, opencl_target(device))
                                    : compiler::write_glsl(program, glsl_target(stage, device));
    require_within_limits(code.interface, device);
    return code;
}

}  // namespace

compiler::KernelCode translate(KernelProgram kernel, const hal::Description& device) {
    ir::Program& program = kernel.program;
    if (kernel.is_pass) {
        ir::remove_trivial_phis(program);
        ir::unroll_taps(program, kernel.reaches);
        ir::hoist_loop_invariants(program);
        ir::coarsen(program);
        if (kernel.is_vector) {
            ir::vectorize(program);
        }
        const bool draws =
            std::ranges::count(program.arrays, ir::Space::target, &ir::Array::space) > 0;
        using enum compiler::ShaderStage;
        return write_for(program, draws ? fragment : compute, device);
    }
    require_group_size(program.group_size, device);
    require_room_for_arrays(program, device);
    compiler::KernelCode code = write_for(program, compiler::ShaderStage::compute, device);
    if (const std::size_t buffers = code.interface.memory.size(); buffers > device.max_inputs + 1) {
        base::fail(ErrorCode::limit_exceeded,
                   "it uses {} buffers and textures, and the device's limit is {}", buffers,
                   device.max_inputs + 1);
    }
    return code;
}

compiler::KernelCode translate(const compiler::KernelModule& module,
                               const compiler::Variant& variant, const hal::Description& device) {
    return translate({compiler::lower_kernel(module.binary, module.signature, variant)}, device);
}

std::string translation_identity(const std::string& program, const hal::Description& device) {
    return base::pack(opencl_target(device), glsl_target(compiler::ShaderStage::compute, device),
                      program);
}

}  // namespace polyglaze::compute
