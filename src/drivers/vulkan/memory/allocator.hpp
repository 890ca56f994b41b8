#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "drivers/vulkan/context.hpp"

// Device memory. A driver may allow only 4096 allocations, and each is slow, so small objects share
// blocks. Nothing is kept for reuse here: the runtime pools whole buffers.

namespace polyglaze::vulkan {

enum class Placement {
    device,
    host,      ///< Mapped, and cached so that the host reads it at full speed.
    uniforms,  ///< Mapped for the host to write, and on the device if it has such memory.
};

/// Safe from any thread.
class Allocator : public std::enable_shared_from_this<Allocator> {
public:
    /// A range of a `VkDeviceMemory`.
    struct Range {
        VkDeviceMemory memory = VK_NULL_HANDLE;
        std::uint64_t offset = 0;
        std::byte* address = nullptr;  ///< Null unless it is mapped.
    };

    /// The last copy frees the range.
    using Allocation = std::shared_ptr<const Range>;

    explicit Allocator(ContextPtr context);

    const ContextPtr& context() const { return context_; }

    Allocation allocate(const VkMemoryRequirements& needs, Placement placement);

    /// Makes one allocation of the driver's, for memory that is imported or exported.
    Allocation allocate_alone(const VkMemoryAllocateInfo& info);

    /// Returns the best of the memory types whose bits are set in `allowed`.
    std::uint32_t type_for(std::uint32_t allowed, Placement placement) const;

private:
    struct Block;

    std::shared_ptr<Block> make_block(const VkMemoryAllocateInfo& info, bool is_mapped);
    static Allocation take_from(const std::shared_ptr<Block>& block, std::uint64_t bytes,
                                std::uint64_t alignment);
    Allocation allocate_in(std::uint32_t type, bool is_mapped, const VkMemoryRequirements& needs);

    ContextPtr context_;
    std::uint64_t largest_shared_;  // Anything larger gets a block of its own.
    std::atomic<std::uint32_t> block_count_ = 0;
    std::mutex mutex_;
    std::vector<std::weak_ptr<Block>> shared_blocks_;
};

using AllocatorPtr = std::shared_ptr<Allocator>;

}  // namespace polyglaze::vulkan
