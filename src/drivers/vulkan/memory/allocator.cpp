#include "drivers/vulkan/memory/allocator.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::vulkan {
namespace {

constexpr VkMemoryPropertyFlags mappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

/// A shared block holds at least this many objects.
constexpr std::uint64_t objects_in_block = 4;

/// Chooses the size so that the device's memory runs out before its count of allocations does.
std::uint64_t largest_shared_on(const PhysicalDevice& device) {
    std::uint64_t bytes = 0;
    for (const VkMemoryHeap& heap :
         std::span(device.memory.memoryHeaps, device.memory.memoryHeapCount)) {
        bytes += heap.size;
    }
    const std::uint64_t share = std::bit_ceil(bytes / device.limits().maxMemoryAllocationCount);
    return std::clamp<std::uint64_t>(share, 2 << 20, 64 << 20);
}

/// How well a type of memory suits a placement, from 1 up. 0 if it cannot serve.
int merit_of(VkMemoryPropertyFlags flags, Placement placement) {
    constexpr VkMemoryPropertyFlags ordinary =
        VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    const bool is_local = (flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
    const bool is_mappable = (flags & mappable) == mappable;
    const bool is_cached = (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0;
    if ((flags & ~ordinary) != 0 || (placement != Placement::device && !is_mappable)) {
        return 0;
    }
    if (placement == Placement::host) {
        return 1 + (is_cached ? 2 : 0) + (is_local ? 0 : 1);
    }
    return 1 + (is_local ? 2 : 0) + (is_mappable ? 0 : 1);
}

}  // namespace

/// One allocation of the driver's. It lasts as long as any of its ranges.
struct Allocator::Block {
    explicit Block(AllocatorPtr its_allocator) : allocator(std::move(its_allocator)) {
        ++allocator->block_count_;
    }
    ~Block() { --allocator->block_count_; }

    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    /// Joins the range to the free ones beside it.
    void give_back(std::uint64_t begin, std::uint64_t end) {
        const std::scoped_lock lock(mutex);
        if (const auto next = gaps.find(end); next != gaps.end()) {
            end = next->second;
            gaps.erase(next);
        }
        const auto after = gaps.lower_bound(begin);
        if (after != gaps.begin() && std::prev(after)->second == begin) {
            begin = std::prev(after)->first;
        }
        gaps[begin] = end;
    }

    AllocatorPtr allocator;
    Owned<VkDeviceMemory> memory;
    std::uint32_t type = 0;
    std::byte* address = nullptr;
    std::mutex mutex;
    std::map<std::uint64_t, std::uint64_t> gaps;  // The end of each free range, by its beginning.
};

Allocator::Allocator(ContextPtr context)
    : context_(std::move(context)), largest_shared_(largest_shared_on(context_->physical())) {}

std::uint32_t Allocator::type_for(std::uint32_t allowed, Placement placement) const {
    const VkPhysicalDeviceMemoryProperties& memory = context_->physical().memory;
    std::uint32_t best = 0;
    int best_merit = 0;
    for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
        const int merit = merit_of(memory.memoryTypes[type].propertyFlags, placement);
        if ((allowed & (1U << type)) != 0 && merit > best_merit) {
            best = type;
            best_merit = merit;
        }
    }
    if (best_merit == 0) {
        base::fail(ErrorCode::unsupported, "the device has no suitable type of memory");
    }
    return best;
}

std::shared_ptr<Allocator::Block> Allocator::make_block(const VkMemoryAllocateInfo& info,
                                                        bool is_mapped) {
    auto block = std::make_shared<Block>(shared_from_this());
    const std::uint32_t most = context_->physical().limits().maxMemoryAllocationCount;
    if (block_count_ > most) {
        base::fail(ErrorCode::out_of_memory, "the driver allows only {} allocations", most);
    }
    const DeviceApi& vk = context_->vk();
    block->memory = Owned<VkDeviceMemory>::make(
        context_, "vkAllocateMemory of " + base::describe_bytes(info.allocationSize),
        vk.AllocateMemory, vk.FreeMemory, info);
    block->type = info.memoryTypeIndex;
    block->gaps[0] = info.allocationSize;
    if (is_mapped) {
        void* address = nullptr;
        context_->check(
            vk.MapMemory(context_->device(), block->memory.get(), 0, VK_WHOLE_SIZE, 0, &address),
            "vkMapMemory");
        block->address = static_cast<std::byte*>(address);
    }
    return block;
}

/// Takes the first range that fits. Returns null if there is none.
Allocator::Allocation Allocator::take_from(const std::shared_ptr<Block>& block, std::uint64_t bytes,
                                           std::uint64_t alignment) {
    std::unique_lock lock(block->mutex);
    const auto gap = std::ranges::find_if(block->gaps, [&](const auto& range) {
        return round_up(range.first, alignment) + bytes <= range.second;
    });
    if (gap == block->gaps.end()) {
        return nullptr;
    }
    const std::uint64_t begin = gap->first;
    const std::uint64_t offset = round_up(begin, alignment);
    const std::uint64_t end = offset + bytes;
    if (end < gap->second) {
        block->gaps[end] = gap->second;
    }
    block->gaps.erase(gap);
    lock.unlock();

    std::byte* const address = block->address == nullptr ? nullptr : block->address + offset;
    return {new Range{block->memory.get(), offset, address},
            [block, begin, end](const Range* range) {
                delete range;
                block->give_back(begin, end);
            }};
}

Allocator::Allocation Allocator::allocate_alone(const VkMemoryAllocateInfo& info) {
    return take_from(make_block(info, false), info.allocationSize, 1);
}

Allocator::Allocation Allocator::allocate_in(std::uint32_t type, bool is_mapped,
                                             const VkMemoryRequirements& needs) {
    VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
    if (needs.size > largest_shared_) {
        return take_from(make_block(info, is_mapped), needs.size, 1);
    }
    // Images may lie beside buffers, and the host's code counts on aligned pinned memory.
    const std::uint64_t unit =
        std::max<std::uint64_t>(context_->physical().limits().bufferImageGranularity, 256);
    const std::uint64_t bytes = round_up(needs.size, unit);
    const std::uint64_t alignment = std::max(needs.alignment, unit);

    const std::scoped_lock lock(mutex_);
    std::erase_if(shared_blocks_, [](const auto& block) { return block.expired(); });
    for (const std::weak_ptr<Block>& known : shared_blocks_) {
        const std::shared_ptr<Block> block = known.lock();
        if (!block || block->type != type || (block->address != nullptr) != is_mapped) {
            continue;
        }
        if (Allocation allocation = take_from(block, bytes, alignment)) {
            return allocation;
        }
    }
    info.allocationSize = objects_in_block * largest_shared_;
    const std::shared_ptr<Block> block = make_block(info, is_mapped);
    shared_blocks_.push_back(block);
    return take_from(block, bytes, alignment);
}

Allocator::Allocation Allocator::allocate(const VkMemoryRequirements& needs, Placement placement) {
    try {
        return allocate_in(type_for(needs.memoryTypeBits, placement),
                           placement != Placement::device, needs);
    } catch (const Error& error) {
        // The part of a card's memory that the host can map may be small, and all in use.
        if (placement != Placement::uniforms || error.code() != ErrorCode::out_of_memory) {
            throw;
        }
        return allocate(needs, Placement::host);
    }
}

}  // namespace polyglaze::vulkan
