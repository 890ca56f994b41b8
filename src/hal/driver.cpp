#include "hal/driver.hpp"

#include <string_view>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::hal {
namespace {

std::string_view handle_name(const ExternalMemory& memory) {
    if (std::holds_alternative<NativeView>(memory.handle)) {
        return "the application's objects";
    }
    return std::holds_alternative<HostBytes>(memory.handle) ? "the host's memory"
                                                            : "memory from a file descriptor";
}

std::string_view handle_name(ExternalFence::Kind kind) {
    return kind == ExternalFence::Kind::api_object ? "an object of its API" : "a file descriptor";
}

}  // namespace

std::unique_ptr<CommandList> Device::record(std::vector<Command> commands) {
    return std::make_unique<CommandList>(*this, std::move(commands));
}

std::unique_ptr<Memory> Device::allocate_texture(const Texture& /*texture*/) {
    base::fail(ErrorCode::unsupported, "the device has no textures");
}

FencePtr Device::draw(Program& /*program*/, std::span<const Argument> /*arguments*/,
                      std::span<Memory* const> /*targets*/, const Viewport& /*viewport*/,
                      After /*after*/) {
    base::fail(ErrorCode::unsupported, "the device cannot draw");
}

ObjectType Device::type_of(NativeKind /*kind*/) const {
    base::fail(ErrorCode::unsupported, "the device cannot use the application's objects");
}

std::unique_ptr<Memory> Device::import_memory(const ExternalMemory& memory) {
    base::fail(ErrorCode::unsupported, "the device cannot use {}", handle_name(memory));
}

FencePtr Device::import_fence(const ExternalFence& fence) {
    base::fail(ErrorCode::unsupported, "the device cannot import a fence from {}",
               handle_name(fence.kind));
}

ExternalFence Device::export_fence(Fence& /*fence*/, ExternalFence::Kind kind) {
    base::fail(ErrorCode::unsupported, "the device cannot export a fence as {}", handle_name(kind));
}

FencePtr Device::copy_from_peer(Memory& /*to*/, Device& /*peer*/, Memory& /*from*/,
                                const RowCopy& /*rows*/, After /*after*/) {
    base::fail(ErrorCode::unsupported, "the device cannot copy directly from another device");
}

}  // namespace polyglaze::hal
