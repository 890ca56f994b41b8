#include "compute/translate.hpp"

#include <algorithm>

#include "base/archive.hpp"
#include "compiler/backends/registry.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/limits.hpp"
#include "compiler/passes/loop_probe.hpp"
#include "os/large_stack.hpp"

namespace polyglaze::compute {
namespace {

const compiler::Backend& backend_of(const hal::Description& device) {
    return compiler::backend_for(device.code.format);
}

ir::SharedMemory shared_memory_of(const hal::Description& device) {
    const std::uint64_t limit = device.limits.shared_memory;
    return {.preferred = std::min(limit, device.preferred_shared_memory), .limit = limit};
}

/// A boolean, and a narrow type that the device emulates, count as a word.
std::uint64_t bytes_in(ir::Space space, const ir::Program& program,
                       const hal::Description& device) {
    const ir::TypeSet words = ir::TypeSet{ir::Scalar::boolean} |
                              (ir::narrow_types - backend_of(device).features(device).native_types);
    std::uint64_t bytes = 0;
    for (const ir::Array& array : program.arrays) {
        if (array.space == space) {
            bytes += array.length * (words.contains(array.type) ? 4 : ir::size_of(array.type));
        }
    }
    return bytes;
}

void require_shared_arrays_fit(const ir::Program& program, const hal::Description& device) {
    const std::uint64_t bytes = bytes_in(ir::Space::shared, program, device);
    if (bytes > device.limits.shared_memory) {
        base::fail(ErrorCode::limit_exceeded,
                   "it has {} bytes of shared memory, and the device's limit is {}", bytes,
                   device.limits.shared_memory);
    }
}

/// No launch has the probe's slot: `LoopCheck` supplies that argument. The probe's array is the
/// program's last, so it is the last of its list.
void separate_loop_probe(compiler::KernelInterface& kernel) {
    if (!kernel.memory.empty() && kernel.memory.back().slot == ir::loop_probe_slot) {
        kernel.has_loop_probe = true;
        kernel.memory.pop_back();
    } else if (!kernel.uniforms.empty() && kernel.uniforms.back().slot == ir::loop_probe_slot) {
        kernel.has_loop_probe = true;
        kernel.loop_probe_word = kernel.uniforms.back().offset;
        kernel.uniforms.pop_back();
    }
}

void require_arguments_fit(const compiler::KernelInterface& kernel,
                           const hal::Description& device) {
    using compiler::KernelInterface;
    const std::uint64_t inputs =
        std::ranges::count(kernel.memory, false, &KernelInterface::Memory::written) +
        (kernel.blocks[KernelInterface::table].empty() ? 0 : 1);
    if (inputs > device.max_inputs) {
        base::fail(ErrorCode::limit_exceeded,
                   "it reads {} images and tables at once, and the device's limit is {}", inputs,
                   device.max_inputs);
    }
    if (kernel.targets.size() > device.max_targets) {
        base::fail(ErrorCode::limit_exceeded,
                   "it has {} outputs, and the device has {} draw buffers", kernel.targets.size(),
                   device.max_targets);
    }
    if (kernel.memory.size() > device.max_inputs + 1) {
        base::fail(ErrorCode::limit_exceeded,
                   "it uses {} buffers and textures, and the device's limit is {}",
                   kernel.memory.size(), device.max_inputs + 1);
    }
}

}  // namespace

ir::Program optimize_for(KernelProgram kernel, const hal::Description& device) {
    ir::Features features = backend_of(device).features(device);
    features.max_buffers = device.max_inputs;
    features.shared_memory = shared_memory_of(device);
    ir::optimize(kernel.program, kernel.options, features, device.vector_width);
    if (device.max_loop_iterations != 0) {
        ir::add_loop_probe(kernel.program, device.max_loop_iterations);
        ir::checkpoint(kernel.program, "the loop probe");
    }
    return std::move(kernel.program);
}

compiler::KernelCode translate(KernelProgram kernel, const hal::Description& device) {
    require_shared_arrays_fit(kernel.program, device);
    // The passes and the back ends recurse as deeply as the statements are nested.
    compiler::KernelCode code = os::with_large_stack(
        [&] { return backend_of(device).write(optimize_for(std::move(kernel), device), device); });
    separate_loop_probe(code.kernel_interface);
    require_arguments_fit(code.kernel_interface, device);
    return code;
}

ir::SubgroupFeatures subgroups_of(const hal::Description& device) {
    return backend_of(device).features(device).subgroups;
}

std::string translation_identity(const std::string& kernel, const hal::Description& device) {
    return base::pack(device.code.format, backend_of(device).identity(device), device.vector_width,
                      device.max_loop_iterations, device.max_inputs, device.limits.subgroup_size,
                      device.limits.shared_memory, device.preferred_shared_memory, kernel);
}

void require_local_arrays_fit(const ir::Program& program, const hal::Description& device) {
    if (device.keeps_locals_on_stack) {
        const auto [x, y, z] = program.group_size;
        compiler::require_within(bytes_in(ir::Space::local, program, device) * x * y * z,
                                 compiler::max_local_array_bytes_in_cpu_group,
                                 "bytes in the local arrays of a whole work group");
    }
}

}  // namespace polyglaze::compute
