#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "hal/driver.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::test {

/// A driver that delays and reorders work as far as the interface allows. Its thread works only
/// while someone waits for a fence, and then takes the newest command that its fences let start. So
/// a missing wait or a missing fence gives a wrong result every time, not once in a while. As in
/// OpenCL, a command fails if one that it follows has failed.
class FakeDriver final : public hal::Device {
public:
    struct Counts {
        std::atomic<int> allocations = 0;
        std::atomic<int> pinned_allocations = 0;
        std::atomic<int> uploads = 0;
        std::atomic<int> downloads = 0;
        std::atomic<int> peer_copies = 0;
        std::atomic<int> builds = 0;
        std::atomic<int> loads = 0;
    };

    FakeDriver();
    ~FakeDriver() override;

    /// Queues a stand-in for a kernel. If `work` throws, its fence fails.
    hal::FencePtr queue(std::function<void()> work, hal::After after = {});

    const Counts& counts() const { return counts_; }
    void refuse_binaries(bool refuse) { refuses_binaries_ = refuse; }
    void offer_peer_copies() { offers_peer_copies_ = true; }

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override;
    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override;

    /// A program's binary is its source text.
    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override;

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After after) override;
    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After after) override;
    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After after) override;
    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After after) override;

    bool can_copy_from(const Device& /*peer*/) const override { return offers_peer_copies_; }
    hal::FencePtr copy_from_peer(hal::Memory& to, Device& peer, hal::Memory& from,
                                 const hal::RowCopy& rows, hal::After after) override;

    /// The handle of an exported fence is no real descriptor: only a fake driver can import it.
    hal::ExternalFence export_fence(hal::Fence& fence, hal::ExternalFence::Kind kind) override;
    hal::FencePtr import_fence(const hal::ExternalFence& fence) override;

private:
    struct Engine;
    class Command;

    void serve();

    Counts counts_;
    bool refuses_binaries_ = false;
    bool offers_peer_copies_ = false;
    std::shared_ptr<Engine> engine_;
    std::thread thread_;
};

/// The bytes of host memory, or of a fake device's.
std::byte* address_of(hal::Memory& memory);

/// Memory that a fake device works on and does not own. It may be destroyed while it is in use.
std::unique_ptr<hal::Memory> fake_external_memory(std::byte* address);

hal::Adapter fake_adapter(std::string name = "Fake", DeviceKind kind = DeviceKind::gpu);
runtime::DevicePtr fake_device(hal::Adapter adapter = fake_adapter());
FakeDriver& driver_of(const runtime::DevicePtr& device);

}  // namespace polyglaze::test
