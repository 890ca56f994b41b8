#include "drivers/cuda/device.hpp"

#include "base/fail.hpp"
#include "drivers/cuda/capture.hpp"
#include "drivers/cuda/command_list.hpp"
#include "drivers/cuda/commands.hpp"
#include "drivers/cuda/program/kernel_launch.hpp"

namespace polyglaze::cuda {

Device::Device(Ordinal ordinal)
    : context_(std::make_shared<Context>(ordinal)), streams_(context_) {}

std::unique_ptr<hal::Memory> Device::allocate(std::uint64_t bytes) {
    free_retired_graph_resources();
    return allocate_on_device(context_, bytes);
}

std::unique_ptr<hal::Memory> Device::allocate_pinned(std::uint64_t bytes) {
    return allocate_pinned_on_host(context_, bytes);
}

std::unique_ptr<hal::Program> Device::build(const hal::ProgramSource& source) {
    return Program::build(context_, source);
}

hal::FencePtr Device::upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                             hal::After after) {
    return issue(&FenceResources::uploads, hal::Upload{&to, from, region}, after);
}

hal::FencePtr Device::download(std::byte* to, hal::Memory& from, const hal::Region& region,
                               hal::After after) {
    return issue(&FenceResources::downloads, hal::Download{to, &from, region}, after);
}

hal::FencePtr Device::copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                           hal::After after) {
    return issue(&FenceResources::kernels, hal::Copy{&to, &from, rows}, after);
}

hal::FencePtr Device::issue(Timeline FenceResources::*own_stream, const hal::Command& command,
                            hal::After after) {
    const Context::Scope scope(*context_);
    const Operands operands({&command, 1});
    if (const std::optional<Capture> capture = capture_among(*context_, operands.streams())) {
        return capture_commands(streams_, *capture, {&command, 1}, after);
    }
    return streams_.issue({own_stream, operands.uses(), operands.streams(), after},
                          [&](StreamHandle stream) { enqueue(*context_, stream, command); });
}

/// This is `issue` without a `hal::Launch`, whose arguments would be on the heap.
hal::FencePtr Device::launch(hal::Program& program, std::span<const hal::Argument> arguments,
                             const hal::Grid& grid, hal::After after) {
    const Context::Scope scope(*context_);
    const Operands operands(program, arguments);
    if (const std::optional<Capture> capture = capture_among(*context_, operands.streams())) {
        const hal::Command command =
            hal::Launch{&program, {arguments.begin(), arguments.end()}, grid};
        return capture_commands(streams_, *capture, {&command, 1}, after);
    }
    const hal::ReplayHints hints{grid.timed, grid.awaited};
    return streams_.launch(
        {&FenceResources::kernels, operands.uses(), operands.streams(), after, hints},
        KernelLaunch(program, arguments, grid));
}

std::unique_ptr<hal::CommandList> Device::record(std::vector<hal::Command> commands) {
    return std::make_unique<CommandList>(*this, streams_, std::move(commands));
}

hal::ObjectType Device::type_of(NativeKind kind) const {
    if (kind != NativeKind::cuda_pointer) {
        base::fail(ErrorCode::invalid_argument, "a CUDA device can use only CUDA's pointers");
    }
    return hal::ObjectType::buffer;
}

std::unique_ptr<hal::Memory> Device::import_memory(const hal::ExternalMemory& memory) {
    const auto* view = std::get_if<NativeView>(&memory.handle);
    if (view == nullptr) {
        return hal::Device::import_memory(memory);
    }
    type_of(view->kind);
    return import_pointer(context_, *view, memory.bytes);
}

/// CUDA copies between any two cards. Without a direct link it goes through pinned memory.
bool Device::can_copy_from(const hal::Device& peer) const {
    return dynamic_cast<const Device*>(&peer) != nullptr;
}

hal::FencePtr Device::copy_from_peer(hal::Memory& to, hal::Device& peer, hal::Memory& from,
                                     const hal::RowCopy& rows, hal::After after) {
    if (!can_copy_from(peer)) {
        return hal::Device::copy_from_peer(to, peer, from, rows, after);
    }
    enable_access_to(*static_cast<Device&>(peer).context_);
    return issue(&FenceResources::uploads, hal::Copy{&to, &from, rows}, after);
}

/// A refusal only makes copies slower, or means that the application has enabled access already.
void Device::enable_access_to(const Context& peer) {
    const std::scoped_lock lock(peers_mutex_);
    int is_linked = 0;
    if (known_peers_.insert(peer.device()).second &&
        api().cuDeviceCanAccessPeer(&is_linked, context_->device(), peer.device()) ==
            Status::success &&
        is_linked != 0) {
        const Context::Scope scope(*context_);
        api().cuCtxEnablePeerAccess(peer.handle(), 0);
    }
}

void Device::close() {
    free_retired_graph_resources();
}

/// A stream that is capturing cannot wait for work outside its graph, so the host waits instead.
hal::FencePtr Device::make_stream_wait(void* stream, hal::After after) {
    const Context::Scope scope(*context_);
    StreamHandle handle = checked_stream(*context_, stream);
    if (capture_among(*context_, {&handle, 1})) {
        for (const hal::FencePtr& fence : after) {
            fence->wait();
        }
    } else {
        streams_.make_wait(handle, after);
    }
    return streams_.empty_fence();
}

}  // namespace polyglaze::cuda
