#include "compute/built_shader.hpp"

#include <algorithm>
#include <utility>

#include "base/archive.hpp"
#include "compute/translate.hpp"

namespace polyglaze::compute {
namespace {

using compiler::KernelInterface;
using Blocks = decltype(KernelInterface::blocks);

LoadedProgram load(runtime::Cache& cache, const runtime::DevicePtr& device,
                   const compiler::Shader& shader) {
    return load_program(cache, device, translation_identity(shader, device->info()), [&] {
        compiler::KernelCode code = translate(shader, device->info());
        const hal::ProgramLayout layout{
            .targets = static_cast<std::uint32_t>(code.interface.targets.size())};
        return GeneratedSource{
            {device->info().code.format, code.text, layout, code.entry_point, code.options},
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

Blocks gather_uniforms(const KernelInterface& interface, const ShaderArguments& arguments) {
    Blocks blocks = interface.blocks;
    for (const KernelInterface::Uniform& uniform : interface.uniforms) {
        const Words& value = bound(arguments.uniforms, uniform.name);
        if (value.size() != uniform.words) {
            base::fail(ErrorCode::invalid_argument,
                       "the kernel's argument '{}' takes {} numbers, not {}", uniform.name,
                       uniform.words, value.size());
        }
        std::ranges::copy(value, &blocks.at(uniform.block)[uniform.offset]);
    }
    return blocks;
}

runtime::BufferPtr table_with(const Words& words, runtime::Scheduler& scheduler,
                              const runtime::DevicePtr& device) {
    const auto bytes = std::as_bytes(std::span(words));
    const hal::Texture texels{KernelInterface::table_width,
                              words.size() / KernelInterface::table_width};
    auto buffer = std::make_shared<runtime::Buffer>(bytes.size(), device, texels);
    const runtime::HostAccess access(scheduler, {buffer, runtime::Mode::overwrite});
    std::ranges::copy(bytes, access.bytes().begin());
    return buffer;
}

}  // namespace

BuiltShader::BuiltShader(runtime::Cache& cache, const runtime::DevicePtr& device,
                         const compiler::Shader& shader, std::string name)
    : device_(device),
      name_(std::move(name)),
      loaded_(load(cache, device, shader)),
      interface_(base::Unpacker(loaded_.program->metadata).next<KernelInterface>()) {}

/// The task's memory is the kernel's own, then the table, then the targets.
template <class Extent>
runtime::Event BuiltShader::submit(runtime::Scheduler& scheduler, const ShaderArguments& arguments,
                                   const Extent& extent) const {
    using runtime::Mode;
    const runtime::DevicePtr device(device_);
    Blocks blocks = gather_uniforms(interface_, arguments);
    std::vector<runtime::Access> accesses;
    accesses.reserve(interface_.memory.size() + 1 + interface_.targets.size());
    for (const auto& [slot, written, name, is_texture] : interface_.memory) {
        accesses.push_back({bound(arguments.buffers, name), written ? Mode::write : Mode::read});
    }
    if (const Words table = std::exchange(blocks[KernelInterface::table], {}); !table.empty()) {
        accesses.push_back({table_with(table, scheduler, device)});
    }
    const std::size_t inputs = accesses.size();
    for (const KernelInterface::Memory& target : interface_.targets) {
        accesses.push_back({bound(arguments.buffers, target.name), Mode::write});
    }
    auto run = [&device = *device, program = loaded_.program, blocks = std::move(blocks), inputs,
                extent](const runtime::Resources& resources) {
        const std::span memory(resources.memory);
        std::vector<hal::Argument> values;
        values.reserve(inputs + blocks.size());
        std::ranges::copy(memory.first(inputs), std::back_inserter(values));
        for (const Words& block : blocks) {
            if (!block.empty()) {
                values.emplace_back(std::as_bytes(std::span(block)));
            }
        }
        hal::Program& built = program->built->get();
        if constexpr (std::is_same_v<Extent, hal::Grid>) {
            return device.driver().launch(built, values, extent, resources.after);
        } else {
            return device.driver().draw(built, values, memory.subspan(inputs), extent,
                                        resources.after);
        }
    };
    return scheduler.submit(
        {.name = name_, .device = device, .run = std::move(run), .in_background = in_background_},
        std::move(accesses));
}

runtime::Event BuiltShader::launch(runtime::Scheduler& scheduler, const ShaderArguments& arguments,
                                   const std::array<std::uint64_t, 3>& groups, bool timed) const {
    return submit(scheduler, arguments, hal::Grid{groups, interface_.group_size, timed});
}

runtime::Event BuiltShader::draw(runtime::Scheduler& scheduler, const ShaderArguments& arguments,
                                 const hal::Viewport& viewport) const {
    return submit(scheduler, arguments, viewport);
}

}  // namespace polyglaze::compute
