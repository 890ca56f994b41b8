#pragma once

#include <mutex>
#include <set>

#include "drivers/cuda/streams.hpp"
#include "hal/driver.hpp"

namespace polyglaze::cuda {

/// An open CUDA device.
class Device final : public hal::Device {
public:
    explicit Device(Ordinal ordinal);

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override;
    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override;
    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override;

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After after) override;
    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After after) override;
    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After after) override;
    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After after) override;
    std::unique_ptr<hal::CommandList> record(std::vector<hal::Command> commands) override;

    hal::ObjectType type_of(NativeKind kind) const override;
    std::unique_ptr<hal::Memory> import_memory(const hal::ExternalMemory& memory) override;

    bool can_copy_from(const hal::Device& peer) const override;
    hal::FencePtr copy_from_peer(hal::Memory& to, hal::Device& peer, hal::Memory& from,
                                 const hal::RowCopy& rows, hal::After after) override;

    bool lost() const override { return context_->is_lost(); }
    void close() override;

    StreamHandle own_stream() const { return streams_.kernel_stream(); }

    /// See `cuda::make_stream_wait`.
    hal::FencePtr make_stream_wait(void* stream, hal::After after);

private:
    hal::FencePtr issue(Timeline FenceResources::*own_stream, const hal::Command& command,
                        hal::After after);
    void enable_access_to(const Context& peer);

    ContextPtr context_;
    Streams streams_;
    std::mutex peers_mutex_;
    std::set<Ordinal> known_peers_;
};

}  // namespace polyglaze::cuda
