#pragma once

#include <cstddef>
#include <vector>

#include "drivers/vulkan/context.hpp"

namespace polyglaze::vulkan {

/// The descriptor sets of one batch, for pipelines that cannot push their descriptors.
class DescriptorPools {
public:
    /// Returns a set whose layout has so many bindings.
    VkDescriptorSet take(const ContextPtr& context, VkDescriptorSetLayout layout,
                         std::size_t bindings);

    /// Frees all the sets, and keeps the pools.
    void reset(const Context& context);

private:
    std::vector<Owned<VkDescriptorPool>> pools_;
    std::size_t pools_in_use_ = 0;
    std::size_t room_ = 0;  // The descriptors that the last of those is sure to have left.
};

}  // namespace polyglaze::vulkan
