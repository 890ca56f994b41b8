#pragma once

#include <memory>
#include <string>

#include "drivers/vulkan/context.hpp"
#include "hal/program.hpp"

// Compute pipelines. Argument i has binding i of descriptor set 0, and a draw's targets follow. The
// block of values is push constants if it fits, behind a draw's viewport, and else a uniform
// buffer.

namespace polyglaze::vulkan {

inline constexpr std::uint32_t viewport_bytes = hal::spirv_viewport_words * sizeof(std::uint32_t);

/// The objects that a launch needs, which queued work shares with the `Program`.
struct Pipeline {
    Owned<VkDescriptorSetLayout> set_layout;
    Owned<VkPipelineLayout> layout;
    Owned<VkPipeline> handle;
    bool pushes_descriptors = false;
    bool pushes_values = false;
};

class Program final : public hal::Program {
public:
    Program(const ContextPtr& context, const hal::ProgramSource& source);

    const std::shared_ptr<const Pipeline>& pipeline() const { return pipeline_; }

    /// The SPIR-V, and the data of a pipeline cache that holds only this pipeline.
    std::string binary() override { return binary_; }

private:
    std::shared_ptr<const Pipeline> pipeline_;
    std::string binary_;
};

}  // namespace polyglaze::vulkan
