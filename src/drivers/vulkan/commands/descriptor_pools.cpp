#include "drivers/vulkan/commands/descriptor_pools.hpp"

#include <algorithm>
#include <array>

namespace polyglaze::vulkan {
namespace {

/// A pool has this many sets, and as many descriptors of each type. No kernel has more bindings.
constexpr std::uint32_t pool_capacity = 128;

Owned<VkDescriptorPool> make_descriptor_pool(const ContextPtr& context) {
    const auto sizes = std::to_array<VkDescriptorPoolSize>({
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, pool_capacity},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, pool_capacity},
        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, pool_capacity},
        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, pool_capacity},
    });
    const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = pool_capacity,
                                          .poolSizeCount = sizes.size(),
                                          .pPoolSizes = sizes.data()};
    return POLYGLAZE_VULKAN_CREATE(context, DescriptorPool, info);
}

}  // namespace

VkDescriptorSet DescriptorPools::take(const ContextPtr& context, VkDescriptorSetLayout layout,
                                      std::size_t bindings) {
    if (bindings > room_) {
        if (pools_in_use_ == pools_.size()) {
            pools_.push_back(make_descriptor_pool(context));
        }
        ++pools_in_use_;
        room_ = pool_capacity;
    }
    room_ -= std::min(bindings, room_);
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = pools_[pools_in_use_ - 1].get(),
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    context->check(context->vk().AllocateDescriptorSets(context->device(), &info, &set),
                   "vkAllocateDescriptorSets");
    return set;
}

void DescriptorPools::reset(const Context& context) {
    for (; pools_in_use_ > 0; --pools_in_use_) {
        context.vk().ResetDescriptorPool(context.device(), pools_[pools_in_use_ - 1].get(), 0);
    }
    room_ = 0;
}

}  // namespace polyglaze::vulkan
