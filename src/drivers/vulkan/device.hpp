#pragma once

#include <memory>

#include "drivers/vulkan/commands/encoder.hpp"
#include "hal/driver.hpp"
#include "hal/lent_queue.hpp"

namespace polyglaze::vulkan {

class Device final : public hal::Device, public hal::LentQueue {
public:
    explicit Device(ContextPtr context);
    ~Device() override;

    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override;
    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override;
    std::unique_ptr<hal::Memory> allocate_texture(const hal::Texture& texture) override;
    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override;

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After after) override;
    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After after) override;
    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After after) override;
    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After after) override;
    hal::FencePtr draw(hal::Program& program, std::span<const hal::Argument> arguments,
                       std::span<hal::Memory* const> targets, const hal::Viewport& viewport,
                       hal::After after) override;
    std::unique_ptr<hal::CommandList> record(std::vector<hal::Command> commands) override;

    hal::ObjectType type_of(NativeKind kind) const override;
    std::unique_ptr<hal::Memory> import_memory(const hal::ExternalMemory& memory) override;

    bool lost() const override { return context_->is_lost(); }

    bool may_be_held_up() override { return queues_->may_be_held_up(); }
    hal::FencePtr upload_snapshot(hal::Memory& to, const std::byte* from, const hal::Region& region,
                                  hal::After after) override;
    hal::FencePtr require_zeros(hal::Memory& memory, const hal::Region& region,
                                const std::string& message, hal::After after) override;
    void finish_checks() override { queues_->finish_checks(); }

    Context& context() const { return *context_; }
    const ContextPtr& shared_context() const { return context_; }
    Queues& queues() const { return *queues_; }

    /// See `make_shared_buffer`. A view of the result's handle keeps the buffer alive.
    std::unique_ptr<hal::Memory> share_memory(VulkanMemoryFile& file);

    /// See `Encoder::run`.
    template <class Encode>
    hal::FencePtr issue(const Encoder::Options& options, hal::After after, const Encode& encode) {
        return Encoder::run(*queues_, pinned_, options, after, encode);
    }

private:
    template <class Make>
    auto with_memory_reclaimed(const Make& make);

    ContextPtr context_;
    AllocatorPtr allocator_;
    std::shared_ptr<Queues> queues_;
    BufferIndex pinned_;  // By their addresses.
    BufferIndex shared_;  // By their handles.
};

}  // namespace polyglaze::vulkan
