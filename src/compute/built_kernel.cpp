#include "compute/built_kernel.hpp"

#include <algorithm>
#include <utility>

#include "base/archive.hpp"
#include "base/fail.hpp"

namespace polyglaze::compute {
namespace {

using compiler::KernelInterface;

/// Lists the driver's arguments in the order in which `DriverArguments` passes them.
hal::ProgramLayout layout_of(const KernelInterface& kernel, const hal::Description& device) {
    using Kind = hal::ArgumentLayout::Kind;
    hal::ProgramLayout layout{.targets = static_cast<std::uint32_t>(kernel.targets.size())};
    for (const KernelInterface::Memory& memory : kernel.memory) {
        layout.arguments.push_back({memory.is_texture ? Kind::sampled_texture : Kind::buffer,
                                    memory.written ? hal::Access::read_write : hal::Access::read});
    }
    if (kernel.has_loop_probe && kernel.targets.empty()) {
        layout.arguments.push_back({Kind::buffer, hal::Access::read_write});
    }
    if (!kernel.blocks[KernelInterface::table].empty()) {
        layout.arguments.push_back({device.has_buffers ? Kind::buffer : Kind::sampled_texture});
    }
    for (const auto block : {KernelInterface::values, KernelInterface::integers}) {
        if (const std::size_t words = kernel.blocks.at(block).size(); words > 0) {
            layout.arguments.push_back({Kind::value, hal::Access::read, 4 * words});
        }
    }
    return layout;
}

LoadedProgram load_generated(runtime::Cache& cache, const runtime::DevicePtr& device,
                             const std::string& identity, const BuiltKernel::Generate& generate) {
    return load_program(cache, device, translation_identity(identity, device->info()), [&] {
        const compiler::KernelCode code = translate(generate(), device->info());
        return GeneratedSource{
            {device->info().code.format, code.bytes,
             layout_of(code.kernel_interface, device->info()), code.entry_point, code.options},
            base::pack(code.kernel_interface)};
    });
}

runtime::BufferPtr filled_table(runtime::Scheduler& scheduler,
                                const KernelInterface& kernel_interface,
                                std::span<const std::uint32_t> words,
                                const runtime::DevicePtr& device) {
    std::vector<std::uint32_t> table = kernel_interface.blocks[KernelInterface::table];
    pack_uniforms(kernel_interface, KernelInterface::table, words, table);
    runtime::BufferPtr buffer = make_table_buffer(kernel_interface, device);
    write_table(scheduler, buffer, table);
    return buffer;
}

}  // namespace

BuiltKernel::BuiltKernel(runtime::Cache& cache, const runtime::DevicePtr& device,
                         const std::string& identity, const Generate& generate, std::string name) {
    const std::uint64_t serial = device->serial();
    LoadedProgram loaded = load_generated(cache, device, identity, generate);
    auto unpacked = base::Unpacker(loaded.program->metadata).next<KernelInterface>();
    state_ = std::make_shared<const State>(
        State{device, serial, std::move(name), std::move(loaded), std::move(unpacked)});
}

runtime::Event BuiltKernel::submit(runtime::Scheduler& scheduler, const KernelArguments& arguments,
                                   const LaunchExtent& extent, bool in_background) const {
    using runtime::Mode;
    const runtime::DevicePtr device(state_->device);
    std::vector<runtime::Access> accesses;
    accesses.reserve(kernel_interface().memory.size() + 1 + kernel_interface().targets.size());
    for (const KernelInterface::Memory& memory : kernel_interface().memory) {
        accesses.push_back(
            {buffer_in_slot(arguments, memory.slot), memory.written ? Mode::write : Mode::read});
    }
    if (!kernel_interface().blocks[KernelInterface::table].empty()) {
        accesses.push_back({filled_table(scheduler, kernel_interface(), arguments.words, device)});
    }
    for (const KernelInterface::Memory& target : kernel_interface().targets) {
        accesses.push_back({buffer_in_slot(arguments, target.slot), Mode::write});
    }
    auto run = [kernel = *this, words = arguments.words,
                extent](const runtime::Resources& resources) {
        return kernel.enqueue(*resources.device, resources.memory, words, extent, resources.after);
    };
    return scheduler.submit(
        {.name = name(), .device = device, .run = std::move(run), .in_background = in_background},
        std::move(accesses));
}

hal::FencePtr BuiltKernel::enqueue(runtime::Device& device, std::span<hal::Memory* const> memory,
                                   std::span<const std::uint32_t> words, const LaunchExtent& extent,
                                   hal::After after) const {
    DriverArguments arguments;
    arguments.set(kernel_interface(), memory, words);
    LoopCheck check;
    return enqueue(device, arguments, extent, after, check);
}

hal::FencePtr BuiltKernel::enqueue(runtime::Device& device, const DriverArguments& arguments,
                                   const LaunchExtent& extent, hal::After after,
                                   LoopCheck& check) const {
    const auto* viewport = std::get_if<hal::Viewport>(&extent);
    if (!kernel_interface().has_loop_probe) {
        hal::Device& driver = device.driver();
        return viewport != nullptr ? driver.draw(program(), arguments.inputs(), arguments.targets(),
                                                 *viewport, after)
                                   : driver.launch(program(), arguments.inputs(),
                                                   std::get<hal::Grid>(extent), after);
    }
    const LoopCheck::Call call{device, name(), program(), kernel_interface(), arguments.inputs(),
                               after};
    return viewport != nullptr ? check.draw(call, arguments.targets(), *viewport)
                               : check.launch(call, std::get<hal::Grid>(extent));
}

const runtime::BufferPtr& buffer_in_slot(const KernelArguments& arguments, std::uint32_t slot) {
    if (slot >= arguments.buffers.size() || !arguments.buffers[slot]) {
        base::fail(ErrorCode::internal, "the launch has no buffer in slot {}", slot);
    }
    return arguments.buffers[slot];
}

void pack_uniforms(const KernelInterface& kernel_interface, KernelInterface::Block block,
                   std::span<const std::uint32_t> words, std::span<std::uint32_t> packed) {
    for (const KernelInterface::Uniform& uniform : kernel_interface.uniforms) {
        if (uniform.block != block) {
            continue;
        }
        if (uniform.slot + uniform.words > words.size()) {
            base::fail(ErrorCode::internal, "the launch has {} words, and the kernel reads {}",
                       words.size(), uniform.slot + uniform.words);
        }
        std::ranges::copy(words.subspan(uniform.slot, uniform.words),
                          packed.subspan(uniform.offset).begin());
    }
}

runtime::BufferPtr make_table_buffer(const KernelInterface& kernel_interface,
                                     const runtime::DevicePtr& device) {
    const std::size_t words = kernel_interface.blocks[KernelInterface::table].size();
    const hal::Texture texels{KernelInterface::table_width, words / KernelInterface::table_width};
    return std::make_shared<runtime::Buffer>(words * sizeof(std::uint32_t), device, texels);
}

void write_table(runtime::Scheduler& scheduler, const runtime::BufferPtr& table,
                 std::span<const std::uint32_t> words) {
    const runtime::HostAccess access(scheduler, {table, runtime::Mode::overwrite});
    std::ranges::copy(std::as_bytes(words), access.bytes().begin());
}

void DriverArguments::set(const KernelInterface& kernel_interface,
                          std::span<hal::Memory* const> memory,
                          std::span<const std::uint32_t> words) {
    const auto first_target = memory.end() - std::ssize(kernel_interface.targets);
    inputs_.assign(memory.begin(), first_target);
    targets_.assign(first_target, memory.end());
    for (const auto block : {KernelInterface::values, KernelInterface::integers}) {
        const std::vector<std::uint32_t>& initial = kernel_interface.blocks.at(block);
        if (initial.empty()) {
            continue;
        }
        Words& storage = by_value_.at(block - KernelInterface::values);
        storage.assign(initial.begin(), initial.end());
        const std::span packed(storage.data(), storage.size());
        pack_uniforms(kernel_interface, block, words, packed);
        inputs_.emplace_back(std::span<const std::byte>(std::as_bytes(packed)));
    }
}

}  // namespace polyglaze::compute
