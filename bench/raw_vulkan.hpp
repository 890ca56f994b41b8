// Plain Vulkan calls, which launch_bench uses as the baseline for a launch.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "api/internals.hpp"
#include "compiler/frontend/glslang.hpp"
#include "drivers/vulkan/device.hpp"
#include "timing.hpp"

namespace polyglaze::vulkan {

/// A launch records a command buffer and submits it, with a timeline semaphore to tell of its end.
/// A wait polls that. Polyglaze's driver only makes the device, the pipeline and the buffer.
class RawLauncher {
public:
    /// Each launch adds `step` to a sum. At most `queued` launches may come between two waits.
    RawLauncher(const polyglaze::Device& device, std::uint32_t step, std::uint32_t queued)
        : step_(step), context_(context_of(device)), commands_(queued) {
        bench::require(pipeline_->pushes_descriptors, "the device has no push descriptors");
        const std::uint32_t zero = 0;
        device_.upload(*sum_, std::as_bytes(std::span(&zero, 1)).data(), one_word, {})->wait();

        const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                           VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                           context_->handles().queue_family};
        pool_ = POLYGLAZE_VULKAN_CREATE(context_, CommandPool, pool);
        const VkCommandBufferAllocateInfo buffers{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                  nullptr, pool_.get(),
                                                  VK_COMMAND_BUFFER_LEVEL_PRIMARY, queued};
        check(vk_.AllocateCommandBuffers(context_->device(), &buffers, commands_.data()),
              "allocating");

        const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                             VK_SEMAPHORE_TYPE_TIMELINE};
        const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
        timeline_ = POLYGLAZE_VULKAN_CREATE(context_, Semaphore, semaphore);
    }

    void launch() const {
        constexpr VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
        VkCommandBuffer commands = commands_.at(launches_ - awaited_);
        VkPipelineLayout layout = pipeline_->layout.get();
        const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                             VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        vk_.BeginCommandBuffer(commands, &begin);
        if (launches_ > awaited_) {
            const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                          VK_ACCESS_SHADER_WRITE_BIT,
                                          VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
            vk_.CmdPipelineBarrier(commands, stage, stage, 0, 1, &barrier, 0, nullptr, 0, nullptr);
        }
        vk_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_->handle.get());
        bind_sum(commands);
        vk_.CmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof step_,
                             &step_);
        vk_.CmdDispatch(commands, 1, 1, 1);
        vk_.EndCommandBuffer(commands);

        ++launches_;
        const VkTimelineSemaphoreSubmitInfo value{
            .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
            .signalSemaphoreValueCount = 1,
            .pSignalSemaphoreValues = &launches_};
        const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                  .pNext = &value,
                                  .commandBufferCount = 1,
                                  .pCommandBuffers = &commands,
                                  .signalSemaphoreCount = 1,
                                  .pSignalSemaphores = &timeline_.get()};
        context_->check(vk_.QueueSubmit(context_->handles().queue, 1, &submit, VK_NULL_HANDLE),
                        "a submit");
    }

    void wait() const {
        for (std::uint64_t ended = 0; ended < launches_;) {
            context_->check(
                vk_.GetSemaphoreCounterValue(context_->device(), timeline_.get(), &ended),
                "a wait");
        }
        awaited_ = launches_;
    }

    std::uint32_t sum() const {
        std::uint32_t word = 0;
        device_.download(std::as_writable_bytes(std::span(&word, 1)).data(), *sum_, one_word, {})
            ->wait();
        return word;
    }

private:
    static constexpr hal::Region one_word{.row_bytes = sizeof(std::uint32_t)};

    /// A second `VkDevice` would make the card switch between the two, which slows both.
    static ContextPtr context_of(const polyglaze::Device& device) {
        return dynamic_cast<Device&>(Internals::of(device)->driver()).shared_context();
    }

    void bind_sum(VkCommandBuffer commands) const {
        const VkDescriptorBufferInfo sum{handle_from<VkBuffer>(sum_->native_handle()), 0,
                                         VK_WHOLE_SIZE};
        const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                         .descriptorCount = 1,
                                         .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                         .pBufferInfo = &sum};
        vk_.CmdPushDescriptorSetKHR(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                    pipeline_->layout.get(), 0, 1, &write);
    }

    static hal::ProgramSource kernel() {
        using Kind = hal::ArgumentLayout::Kind;
        const auto words = compiler::compile_compute_shader(R"(#version 450
            layout(local_size_x = 1) in;
            layout(std430, set = 0, binding = 0) buffer Sum { uint sum; };
            layout(push_constant) uniform Values { uint step; };
            void main() { sum += step; })",
                                                            "raw");
        return {
            hal::CodeFormat::spirv,
            std::string(reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes()),
            {{{Kind::buffer}, {.kind = Kind::value, .bytes = sizeof(std::uint32_t)}}}};
    }

    std::uint32_t step_;
    ContextPtr context_;
    const DeviceApi& vk_ = context_->vk();
    mutable Device device_{context_};
    std::shared_ptr<const Pipeline> pipeline_ = Program(context_, kernel()).pipeline();
    std::unique_ptr<hal::Memory> sum_ = device_.allocate(sizeof(std::uint32_t));
    Owned<VkCommandPool> pool_;
    std::vector<VkCommandBuffer> commands_;
    Owned<VkSemaphore> timeline_;
    mutable std::uint64_t launches_ = 0;
    mutable std::uint64_t awaited_ = 0;
};

}  // namespace polyglaze::vulkan
