#include "compute/kernel.hpp"

#include <algorithm>
#include <utility>

#include "base/archive.hpp"
#include "compiler/ir/lanes.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/opencl/writer.hpp"

namespace polyglaze::compute {
namespace {

using compiler::KernelInterface;

compiler::OpenClTarget target_for(const DeviceInfo& device) {
    return {.hardware_exponentials = device.kind == DeviceKind::gpu,
            .doubles = device.limits.doubles};
}

LoadedProgram load(runtime::Cache& cache, const runtime::DevicePtr& device,
                   const compiler::Shader& shader) {
    const std::string identity = base::pack(target_for(device->info()), shader.identity());
    return load_program(cache, device, identity, [&] {
        compiler::KernelCode code = translate(shader, device->info());
        return GeneratedSource{{code.text, code.entry_point, code.options},
                               base::pack(code.interface)};
    });
}

template <class Value>
const Value& bound(const std::map<std::string, Value>& values, const std::string& name) {
    const auto found = values.find(name);
    if (found == values.end()) {
        base::fail(ErrorCode::invalid_argument, "the kernel's argument '{}' is missing", name);
    }
    return found->second;
}

/// The uniforms of the table, or else those of the block.
Words gather_uniforms(const KernelInterface& interface, const Arguments& arguments, bool table) {
    Words words(table ? interface.table_words : interface.block_words);
    for (const KernelInterface::Uniform& uniform : interface.uniforms) {
        if (uniform.in_table != table) {
            continue;
        }
        const Words& value = bound(arguments.uniforms, uniform.name);
        if (value.size() != uniform.words) {
            base::fail(ErrorCode::invalid_argument,
                       "the kernel's argument '{}' takes {} numbers, not {}", uniform.name,
                       uniform.words, value.size());
        }
        std::ranges::copy(value, &words[uniform.offset]);
    }
    return words;
}

runtime::BufferPtr buffer_with(const Words& words, runtime::Scheduler& scheduler,
                               const runtime::DevicePtr& device) {
    const auto bytes = std::as_bytes(std::span(words));
    auto buffer = std::make_shared<runtime::Buffer>(bytes.size(), device);
    const runtime::HostAccess access(scheduler, {buffer, runtime::Mode::overwrite});
    std::ranges::copy(bytes, access.bytes().begin());
    return buffer;
}

}  // namespace

compiler::KernelCode translate(const compiler::Shader& shader, const DeviceInfo& device) {
    ir::Program program = compiler::lower(compiler::link(shader));
    ir::merge_lanes(program, shader.lanes);
    return compiler::write_opencl(program, target_for(device));
}

Kernel::Kernel(runtime::Cache& cache, const runtime::DevicePtr& device,
               const compiler::Shader& shader, std::string name)
    : name_(std::move(name)),
      loaded_(load(cache, device, shader)),
      interface_(base::Unpacker(loaded_.program->notes).next<KernelInterface>()) {}

runtime::Event Kernel::launch(runtime::Scheduler& scheduler, const Arguments& arguments,
                              const std::array<std::uint64_t, 3>& groups) const {
    const runtime::DevicePtr& device = loaded_.program->device;
    std::vector<runtime::Access> accesses;
    accesses.reserve(interface_.buffers.size() + 1);
    for (const KernelInterface::Buffer& buffer : interface_.buffers) {
        accesses.push_back({bound(arguments.buffers, buffer.name),
                            buffer.written ? runtime::Mode::write : runtime::Mode::read});
    }
    if (interface_.table_words > 0) {
        accesses.push_back(
            {buffer_with(gather_uniforms(interface_, arguments, true), scheduler, device)});
    }
    auto run = [program = loaded_.program, block = gather_uniforms(interface_, arguments, false),
                grid =
                    hal::Grid{groups, interface_.group_size}](const runtime::Resources& resources) {
        std::vector<hal::Argument> values(resources.memory.begin(), resources.memory.end());
        if (!block.empty()) {
            values.emplace_back(std::as_bytes(std::span(block)));
        }
        return program->device->driver().launch(*program->built, values, grid, resources.after);
    };
    return scheduler.submit({name_, device, std::move(run)}, std::move(accesses));
}

}  // namespace polyglaze::compute
