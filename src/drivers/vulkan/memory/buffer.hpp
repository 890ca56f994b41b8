#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "drivers/vulkan/memory/allocator.hpp"
#include "hal/memory.hpp"

// Buffers: ours, the application's, and those whose memory is shared through a file descriptor.

namespace polyglaze::vulkan {

/// Queued work shares this with whoever made it, so it lasts until that work has ended.
struct Buffer {
    Allocator::Allocation memory;  ///< Null for the application's.
    Owned<VkBuffer> owned;         ///< Likewise.
    VkBuffer handle = VK_NULL_HANDLE;
    std::uint64_t bytes = 0;
    VkBufferUsageFlags usage = 0;

    /// Whether only the queue for kernels may use it.
    bool is_exclusive = false;

    /// Whether others reach its memory through a file descriptor. Each command must then take it
    /// from them, and give it back.
    bool is_shared = false;

    /// Raises `invalid_argument` if it lacks a usage, which only the application's can.
    void require(VkBufferUsageFlagBits needed) const;
};

using BufferPtr = std::shared_ptr<const Buffer>;

BufferPtr make_buffer(Allocator& allocator, std::uint64_t bytes, Placement placement);

/// Wraps the application's buffer, of which the first `bytes` will be used.
BufferPtr wrap_buffer(const Context& context, const NativeView& view, std::uint64_t bytes);

/// Makes a buffer on the memory of a file, whose descriptor stays the caller's. Without a
/// descriptor it allocates memory that can be exported as that kind, and fills in the other fields.
BufferPtr make_shared_buffer(Allocator& allocator, VulkanMemoryFile& file);

/// Returns a new descriptor for memory that `make_shared_buffer` has allocated.
int export_memory(Context& context, const Buffer& buffer, VulkanFileKind kind);

/// Finds our own buffers again from what the layers above hand back. Safe from any thread.
class BufferIndex {
public:
    /// A byte of a buffer. The buffer is null if there is none.
    struct Location {
        BufferPtr buffer;
        std::uint64_t offset = 0;
    };

    /// Notes that the buffer stands for `length` numbers from `first` on: its addresses on the
    /// host, or only its handle.
    void add(const BufferPtr& buffer, std::uintptr_t first, std::uint64_t length);

    /// Looks for a buffer that stands for all of these numbers.
    Location find(std::uintptr_t first, std::uint64_t length);

private:
    struct Entry {
        std::weak_ptr<const Buffer> buffer;
        std::uint64_t length = 0;
    };

    std::mutex mutex_;
    std::map<std::uintptr_t, Entry, std::greater<>> entries_;
};

class BufferMemory final : public hal::Memory {
public:
    explicit BufferMemory(BufferPtr buffer) : buffer_(std::move(buffer)) {}

    const BufferPtr& buffer() const { return buffer_; }

    std::byte* host_address() override {
        return buffer_->memory ? buffer_->memory->address : nullptr;
    }

    bool may_be_destroyed_in_use() const override { return true; }

    std::uintptr_t native_handle() const override {
        return reinterpret_cast<std::uintptr_t>(buffer_->handle);
    }

    NativeView native_view() const override {
        return {.kind = NativeKind::vulkan_buffer,
                .handle = native_handle(),
                .vulkan = {.usage = buffer_->usage}};
    }

private:
    BufferPtr buffer_;
};

}  // namespace polyglaze::vulkan
