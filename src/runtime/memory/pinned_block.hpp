#pragma once

#include <span>

#include "runtime/devices/device.hpp"

namespace polyglaze::runtime {

/// Host memory for the application, which a device transfers to and from at full speed. It is
/// ordinary heap memory where that is as fast, or where pinned memory would become invalid when the
/// device closes.
class PinnedBlock {
public:
    static std::shared_ptr<PinnedBlock> allocate(Device& device, std::uint64_t bytes);

    /// Whether the bytes lie in a block that was pinned for the device since it last opened.
    static bool is_pinned_for(const Device& device, std::span<const std::byte> bytes);

    std::byte* data() const { return memory_->host_address(); }

private:
    std::unique_ptr<hal::Memory> memory_;
    std::uint64_t size_ = 0;
    std::uint64_t device_serial_ = 0;
};

}  // namespace polyglaze::runtime
