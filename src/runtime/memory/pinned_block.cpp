#include "runtime/memory/pinned_block.hpp"

#include <algorithm>

#include "base/lazy.hpp"

namespace polyglaze::runtime {
namespace {

WeakList<PinnedBlock>& pinned_blocks() {
    static base::Lazy<WeakList<PinnedBlock>> blocks;
    return blocks.get();
}

}  // namespace

std::shared_ptr<PinnedBlock> PinnedBlock::allocate(Device& device, std::uint64_t bytes) {
    auto block = std::make_shared<PinnedBlock>();
    const hal::Description& info = device.info();
    if (info.shares_host_memory || !info.pinned_memory_outlives_device ||
        bytes > info.limits.max_allocation) {
        block->memory_ = hal::allocate_on_heap(bytes);
        return block;
    }
    const Device::Use use(device, Device::Use::By::task);
    block->memory_ = device.driver().allocate_pinned(bytes);
    block->size_ = bytes;
    block->device_serial_ = device.serial();
    pinned_blocks().add(block);
    return block;
}

bool PinnedBlock::is_pinned_for(const Device& device, std::span<const std::byte> bytes) {
    const auto range_of = [](const std::byte* first, std::uint64_t size) {
        const auto address = reinterpret_cast<std::uintptr_t>(first);
        return Range{address, address + size};
    };
    return std::ranges::any_of(pinned_blocks().living(), [&](const auto& block) {
        return block->device_serial_ == device.serial() &&
               range_of(block->data(), block->size_).covers(range_of(bytes.data(), bytes.size()));
    });
}

}  // namespace polyglaze::runtime
