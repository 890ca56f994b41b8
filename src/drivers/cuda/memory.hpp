#pragma once

#include <atomic>
#include <optional>

#include "drivers/cuda/context.hpp"
#include "hal/memory.hpp"

// Device memory, ours and the application's, and pinned memory on the host.

namespace polyglaze::cuda {

/// A range of addresses that kernels and copies can use.
class Memory : public hal::Memory {
public:
    Address address() const { return address_; }
    std::uint64_t size() const { return size_; }

    /// The stream on which the application uses the memory. Nothing if the memory is ours.
    virtual std::optional<StreamHandle> stream() const { return std::nullopt; }

    /// The memory is freed only when this is gone too. Null if the memory is the application's.
    virtual std::shared_ptr<void> owner() const { return nullptr; }

    /// Returns whether the application has been given the address since the last call. Its work on
    /// the memory may then be queued on any stream, even after it has given up the image.
    bool take_exposure() { return is_exposed_ && is_exposed_.exchange(false); }

    bool is_exposed() const { return is_exposed_; }

    std::uintptr_t native_handle() const override { return address_; }
    NativeView native_view() const override;
    std::uintptr_t underlying_object() const override { return 0; }
    std::uint64_t underlying_offset() const override { return address_; }

protected:
    Memory(Address address, std::uint64_t size) : address_(address), size_(size) {}

private:
    Address address_;
    std::uint64_t size_;
    mutable std::atomic<bool> is_exposed_ = false;
};

std::unique_ptr<Memory> allocate_on_device(const ContextPtr& context, std::uint64_t bytes);
std::unique_ptr<hal::Memory> allocate_pinned_on_host(const ContextPtr& context,
                                                     std::uint64_t bytes);

/// Wraps `bytes` of the application's memory. Raises `invalid_argument` unless they lie in one
/// allocation that the context's kernels can reach.
std::unique_ptr<Memory> import_pointer(const ContextPtr& context, const NativeView& view,
                                       std::uint64_t bytes);

/// Returns the application's stream as a handle that any thread may use. Raises `invalid_argument`
/// if it belongs to another context.
StreamHandle checked_stream(const Context& context, void* stream);

}  // namespace polyglaze::cuda
