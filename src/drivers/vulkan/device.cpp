#include "drivers/vulkan/device.hpp"

#include <utility>

#include "base/fail.hpp"

namespace polyglaze::vulkan {
namespace {

/// Up to this size, a transfer takes less time than a semaphore between two queues.
constexpr std::uint64_t small_transfer_bytes = 128 << 10;

Engine engine_for(Engine preferred, const hal::Memory& memory, const hal::Region& region) {
    const auto* const buffer = dynamic_cast<const BufferMemory*>(&memory);
    const bool can_overlap = buffer != nullptr && !buffer->buffer()->is_exclusive &&
                             region.rows * region.row_bytes > small_transfer_bytes;
    return can_overlap ? preferred : Engine::kernels;
}

/// Passes a command to the encoder's function for its kind.
struct EncodeCommand {
    Encoder& encoder;

    void operator()(const hal::Launch& launch) const {
        encoder.launch(*launch.program, launch.arguments, launch.grid);
    }
    void operator()(const hal::Draw& draw) const {
        encoder.draw(*draw.program, draw.arguments, draw.targets, draw.viewport);
    }
    void operator()(const hal::Upload& upload) const { encoder.upload(upload); }
    void operator()(const hal::Download& download) const { encoder.download(download); }
    void operator()(const hal::Copy& copy) const { encoder.copy(copy); }
};

/// Each replay is one command buffer and one submit, on the queue for kernels. The buffer is
/// recorded afresh, since nearly every replay has new operands.
class CommandList final : public hal::CommandList {
public:
    CommandList(Device& device, std::vector<hal::Command> commands)
        : hal::CommandList(device, std::move(commands)), device_(device) {}

    hal::FencePtr replay(hal::After after, hal::ReplayHints hints) override {
        return device_.issue({.hints = hints}, after, [&](Encoder& encoder) {
            for (const hal::Command& command : commands()) {
                if (&command != commands().data()) {
                    encoder.barrier();
                }
                std::visit(EncodeCommand{encoder}, command);
            }
        });
    }

private:
    Device& device_;
};

}  // namespace

Device::Device(ContextPtr context)
    : context_(std::move(context)),
      allocator_(std::make_shared<Allocator>(context_)),
      queues_(std::make_shared<Queues>(allocator_)) {}

Device::~Device() {
    queues_->close();
}

/// Memory that was destroyed while in use is freed only when its work has ended.
template <class Make>
auto Device::with_memory_reclaimed(const Make& make) {
    try {
        return make();
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory || !queues_->reclaim_memory()) {
            throw;
        }
    }
    return make();
}

std::unique_ptr<hal::Memory> Device::allocate(std::uint64_t bytes) {
    return std::make_unique<BufferMemory>(
        with_memory_reclaimed([&] { return make_buffer(*allocator_, bytes, Placement::device); }));
}

std::unique_ptr<hal::Memory> Device::allocate_pinned(std::uint64_t bytes) {
    BufferPtr buffer =
        with_memory_reclaimed([&] { return make_buffer(*allocator_, bytes, Placement::host); });
    pinned_.add(buffer, reinterpret_cast<std::uintptr_t>(buffer->memory->address), buffer->bytes);
    return std::make_unique<BufferMemory>(std::move(buffer));
}

std::unique_ptr<hal::Memory> Device::allocate_texture(const hal::Texture& texture) {
    const ImageFormat& format = image_format(texture.type, texture.channels);
    const VkExtent2D extent{static_cast<std::uint32_t>(texture.width),
                            static_cast<std::uint32_t>(texture.height)};
    return std::make_unique<ImageMemory>(
        with_memory_reclaimed([&] { return std::make_shared<Image>(allocator_, format, extent); }));
}

std::unique_ptr<hal::Program> Device::build(const hal::ProgramSource& source) {
    return std::make_unique<Program>(context_, source);
}

hal::FencePtr Device::upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                             hal::After after) {
    // On the queue for kernels it can share a submit with the kernel that needs it.
    const Engine engine = engine_for(Engine::uploads, to, region);
    return issue({engine, {.awaited = engine != Engine::kernels}}, after, [&](Encoder& encoder) {
        encoder.upload({&to, from, region});
    });
}

hal::FencePtr Device::download(std::byte* to, hal::Memory& from, const hal::Region& region,
                               hal::After after) {
    return issue({engine_for(Engine::downloads, from, region)}, after, [&](Encoder& encoder) {
        encoder.download({to, &from, region});
    });
}

hal::FencePtr Device::copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                           hal::After after) {
    return issue({.hints = {.awaited = false}}, after, [&](Encoder& encoder) {
        encoder.copy({&to, &from, rows});
    });
}

hal::FencePtr Device::launch(hal::Program& program, std::span<const hal::Argument> arguments,
                             const hal::Grid& grid, hal::After after) {
    return issue({.hints = {grid.timed, grid.awaited}}, after,
                 [&](Encoder& encoder) { encoder.launch(program, arguments, grid); });
}

hal::FencePtr Device::draw(hal::Program& program, std::span<const hal::Argument> arguments,
                           std::span<hal::Memory* const> targets, const hal::Viewport& viewport,
                           hal::After after) {
    return issue({.hints = {.timed = viewport.timed}}, after,
                 [&](Encoder& encoder) { encoder.draw(program, arguments, targets, viewport); });
}

std::unique_ptr<hal::CommandList> Device::record(std::vector<hal::Command> commands) {
    return std::make_unique<CommandList>(*this, std::move(commands));
}

hal::FencePtr Device::upload_snapshot(hal::Memory& to, const std::byte* from,
                                      const hal::Region& region, hal::After after) {
    return issue({}, after, [&](Encoder& encoder) {
        encoder.upload_through_staging({&to, from, region});
    });
}

hal::FencePtr Device::require_zeros(hal::Memory& memory, const hal::Region& region,
                                    const std::string& message, hal::After after) {
    return issue({}, after,
                 [&](Encoder& encoder) { encoder.require_zeros(memory, region, message); });
}

hal::ObjectType Device::type_of(NativeKind kind) const {
    if (kind != NativeKind::vulkan_buffer && kind != NativeKind::vulkan_image) {
        base::fail(ErrorCode::invalid_argument,
                   "a Vulkan device takes only a VkBuffer or a VkImage");
    }
    return kind == NativeKind::vulkan_buffer ? hal::ObjectType::buffer : hal::ObjectType::texture;
}

std::unique_ptr<hal::Memory> Device::import_memory(const hal::ExternalMemory& memory) {
    if (const auto* descriptor = std::get_if<hal::FileDescriptor>(&memory.handle)) {
        if (descriptor->number < 0) {
            base::fail(ErrorCode::invalid_argument, "the file descriptor is negative");
        }
        VulkanMemoryFile file{.descriptor = descriptor->number, .bytes = memory.bytes};
        return share_memory(file);
    }
    const auto* view = std::get_if<NativeView>(&memory.handle);
    if (view == nullptr) {
        return hal::Device::import_memory(memory);
    }
    const bool is_buffer = type_of(view->kind) == hal::ObjectType::buffer;
    if (view->handle == 0) {
        base::fail(ErrorCode::invalid_argument, "the {} is null",
                   is_buffer ? "VkBuffer" : "VkImage");
    }
    if (!is_buffer) {
        return std::make_unique<ImageMemory>(std::make_shared<Image>(allocator_, *view));
    }
    BufferPtr buffer = shared_.find(view->handle, 1).buffer;
    if (buffer && memory.bytes > buffer->bytes) {
        base::fail(ErrorCode::invalid_argument,
                   "the view needs {} bytes, but the memory has {} bytes", memory.bytes,
                   buffer->bytes);
    }
    return std::make_unique<BufferMemory>(buffer ? std::move(buffer)
                                                 : wrap_buffer(*context_, *view, memory.bytes));
}

std::unique_ptr<hal::Memory> Device::share_memory(VulkanMemoryFile& file) {
    BufferPtr buffer = make_shared_buffer(*allocator_, file);
    shared_.add(buffer, reinterpret_cast<std::uintptr_t>(buffer->handle), 1);
    return std::make_unique<BufferMemory>(std::move(buffer));
}

}  // namespace polyglaze::vulkan
