#include "drivers/vulkan/commands/dispatch.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "drivers/vulkan/commands/copies.hpp"

namespace polyglaze::vulkan {

static_assert(sizeof(VkRect2D) == viewport_bytes);

Dispatch::Dispatch(const ContextPtr& context, Batch& batch, Staging& uniforms,
                   const Program& program, std::span<const hal::Argument> arguments)
    : context_(context), batch_(batch), pipeline_(*program.pipeline()) {
    batch.kept.push_back(program.pipeline());
    for (const hal::Argument& argument : arguments) {
        const hal::ArgumentLayout& layout = program.layout().arguments.at(next_binding_);
        if (const auto* values = std::get_if<std::span<const std::byte>>(&argument)) {
            add_values(*values, uniforms);
        } else if (layout.kind == hal::ArgumentLayout::Kind::buffer) {
            add_buffer(static_cast<BufferMemory*>(std::get<hal::Memory*>(argument))->buffer());
        } else {
            add_image(static_cast<ImageMemory*>(std::get<hal::Memory*>(argument))->image(),
                      VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
        }
        ++next_binding_;
    }
}

void Dispatch::set_targets(std::span<hal::Memory* const> targets, const hal::Viewport& viewport) {
    viewport_ = {
        {static_cast<std::int32_t>(viewport.x), static_cast<std::int32_t>(viewport.y)},
        {static_cast<std::uint32_t>(viewport.width), static_cast<std::uint32_t>(viewport.height)}};
    for (hal::Memory* target : targets) {
        add_image(static_cast<ImageMemory*>(target)->image(), VK_DESCRIPTOR_TYPE_STORAGE_IMAGE);
        ++next_binding_;
    }
}

void Dispatch::add_buffer(const BufferPtr& buffer) {
    buffer->require(VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    batch_.kept.push_back(buffer);
    operands_.push_back({.binding = next_binding_,
                         .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                         .buffer_info = {buffer->handle, 0, buffer->bytes},
                         .buffer = buffer.get()});
}

void Dispatch::add_image(const ImagePtr& image, VkDescriptorType type) {
    const bool is_read = type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    const Image::Route route = is_read ? image->route_for_reading() : image->route_for_writing();
    const bool is_general = !is_read || image->final_layout() == VK_IMAGE_LAYOUT_GENERAL;
    batch_.kept.push_back(image);
    operands_.push_back({.binding = next_binding_,
                         .type = type,
                         .image_info = {VK_NULL_HANDLE, route.view,
                                        is_general ? VK_IMAGE_LAYOUT_GENERAL
                                                   : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL},
                         .image = image.get(),
                         .stand_in = route.stand_in});
}

void Dispatch::add_values(std::span<const std::byte> values, Staging& uniforms) {
    if (pipeline_.pushes_values) {
        pushed_values_ = values;
        return;
    }
    constexpr std::uint64_t vector_bytes = 16;
    const std::uint64_t bytes = round_up(values.size(), vector_bytes);
    const std::uint64_t most = std::min<std::uint64_t>(
        uniforms.chunk_bytes(), context_->physical().limits().maxUniformBufferRange);
    if (bytes > most) {
        base::fail(ErrorCode::limit_exceeded, "the uniforms take {} bytes, and the limit is {}",
                   bytes, most);
    }
    const Staging::Slice slice = uniforms.take(bytes);
    std::ranges::copy(values, slice.address());
    batch_.kept.push_back(slice.buffer);
    operands_.push_back({.binding = next_binding_,
                         .type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                         .buffer_info = {slice.buffer->handle, slice.offset, bytes}});
}

void Dispatch::bind_descriptors() {
    if (operands_.empty()) {
        return;
    }
    VkDescriptorSet set = VK_NULL_HANDLE;
    if (!pipeline_.pushes_descriptors) {
        set = batch_.descriptors.take(context_, pipeline_.set_layout.get(), operands_.size());
    }
    base::SmallVector<VkWriteDescriptorSet, most_operands> writes;
    for (const Operand& operand : operands_) {
        writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                          .dstSet = set,
                          .dstBinding = operand.binding,
                          .descriptorCount = 1,
                          .descriptorType = operand.type,
                          .pImageInfo = &operand.image_info,
                          .pBufferInfo = &operand.buffer_info});
    }
    const DeviceApi& vk = context_->vk();
    const auto count = static_cast<std::uint32_t>(writes.size());
    if (pipeline_.pushes_descriptors) {
        vk.CmdPushDescriptorSetKHR(batch_.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                   pipeline_.layout.get(), 0, count, writes.data());
        return;
    }
    vk.UpdateDescriptorSets(context_->device(), count, writes.data(), 0, nullptr);
    vk.CmdBindDescriptorSets(batch_.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                             pipeline_.layout.get(), 0, 1, &set, 0, nullptr);
}

/// Records what must come before the kernel.
void Dispatch::prepare(const Operand& operand) const {
    if (operand.buffer != nullptr) {
        acquire_if_shared(*context_, batch_, *operand.buffer);
    } else if (operand.stand_in != nullptr) {
        operand.stand_in->set_layouts(VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
        if (operand.type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE) {
            record_copy(*context_, batch_, *operand.stand_in, *operand.image,
                        operand.image->area());
        }
        operand.stand_in->transition(batch_.commands, operand.image_info.imageLayout);
    } else if (operand.image != nullptr) {
        operand.image->transition(batch_.commands, operand.image_info.imageLayout);
    }
}

/// Records what must come after the kernel.
void Dispatch::conclude(const Operand& operand) const {
    if (operand.buffer != nullptr) {
        release_if_shared(*context_, batch_, *operand.buffer);
    } else if (operand.image != nullptr) {
        if (operand.stand_in != nullptr && operand.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
            record_copy(*context_, batch_, *operand.image, *operand.stand_in, *viewport_);
        }
        operand.image->transition(batch_.commands, operand.image->final_layout());
    }
}

void Dispatch::record(const std::array<std::uint64_t, 3>& groups) {
    const DeviceApi& vk = context_->vk();
    const auto push = [&](std::uint32_t offset, std::span<const std::byte> bytes) {
        vk.CmdPushConstants(batch_.commands, pipeline_.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT,
                            offset, static_cast<std::uint32_t>(bytes.size()), bytes.data());
    };
    vk.CmdBindPipeline(batch_.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.handle.get());
    bind_descriptors();
    if (viewport_) {
        push(0, std::as_bytes(std::span(&*viewport_, 1)));
    }
    if (!pushed_values_.empty()) {
        push(viewport_ ? viewport_bytes : 0, pushed_values_);
    }
    for (const Operand& operand : operands_) {
        prepare(operand);
    }
    vk.CmdDispatch(batch_.commands, static_cast<std::uint32_t>(groups[0]),
                   static_cast<std::uint32_t>(groups[1]), static_cast<std::uint32_t>(groups[2]));
    for (const Operand& operand : operands_) {
        conclude(operand);
    }
}

}  // namespace polyglaze::vulkan
