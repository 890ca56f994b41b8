#include "drivers/vulkan/commands/copies.hpp"

#include <algorithm>
#include <array>

namespace polyglaze::vulkan {
namespace {

constexpr VkImageSubresourceLayers first_layer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

void record_handover(const Context& context, const Batch& batch, const Buffer& buffer,
                     std::uint32_t from_family, std::uint32_t to_family) {
    const VkBufferMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .srcQueueFamilyIndex = from_family,
        .dstQueueFamilyIndex = to_family,
        .buffer = buffer.handle,
        .size = VK_WHOLE_SIZE};
    context.vk().CmdPipelineBarrier(batch.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 1, &barrier,
                                    0, nullptr);
}

/// Uses a buffer in a copy, for as long as this lives.
class BufferUse {
public:
    BufferUse(const Context& context, Batch& batch, const BufferPtr& buffer,
              VkBufferUsageFlagBits usage)
        : context_(context), batch_(batch), buffer_(*buffer) {
        buffer->require(usage);
        batch.kept.push_back(buffer);
        acquire_if_shared(context, batch, *buffer);
    }

    ~BufferUse() { release_if_shared(context_, batch_, buffer_); }

    BufferUse(const BufferUse&) = delete;
    BufferUse& operator=(const BufferUse&) = delete;

private:
    const Context& context_;
    const Batch& batch_;
    const Buffer& buffer_;
};

VkBufferImageCopy texels_of(const Image& image, const hal::RowCopy::Side& in_image,
                            const hal::RowCopy::Side& in_buffer, const hal::RowCopy& rows) {
    const std::uint64_t texel = image.format().texel_bytes;
    const VkRect2D& area = image.area();
    const std::uint64_t first = in_image.offset / texel;
    return {
        .bufferOffset = in_buffer.offset,
        .bufferRowLength = static_cast<std::uint32_t>(in_buffer.pitch / texel),
        .imageSubresource = first_layer,
        .imageOffset = {area.offset.x + static_cast<std::int32_t>(first % area.extent.width),
                        area.offset.y + static_cast<std::int32_t>(first / area.extent.width), 0},
        .imageExtent = {static_cast<std::uint32_t>(rows.row_bytes / texel),
                        static_cast<std::uint32_t>(rows.rows), 1}};
}

}  // namespace

void acquire_if_shared(const Context& context, const Batch& batch, const Buffer& buffer) {
    if (buffer.is_shared) {
        record_handover(context, batch, buffer, VK_QUEUE_FAMILY_EXTERNAL,
                        context.handles().queue_family);
    }
}

void release_if_shared(const Context& context, const Batch& batch, const Buffer& buffer) {
    if (buffer.is_shared) {
        record_handover(context, batch, buffer, context.handles().queue_family,
                        VK_QUEUE_FAMILY_EXTERNAL);
    }
}

void record_copy(const Context& context, Batch& batch, const BufferPtr& to, const BufferPtr& from,
                 const hal::RowCopy& rows) {
    const BufferUse source(context, batch, from, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    const BufferUse destination(context, batch, to, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    const bool has_no_gaps = rows.to.pitch == rows.row_bytes && rows.from.pitch == rows.row_bytes;
    const std::uint64_t bytes = has_no_gaps ? rows.rows * rows.row_bytes : rows.row_bytes;
    const std::uint64_t runs = has_no_gaps ? 1 : rows.rows;
    // NOLINTNEXTLINE(*-member-init): only those that are set are read.
    std::array<VkBufferCopy, 256> regions;
    for (std::uint64_t run = 0; run < runs && bytes > 0;) {
        std::uint32_t count = 0;
        for (; count < regions.size() && run < runs; ++count, ++run) {
            regions[count] = {rows.from.offset + run * rows.from.pitch,
                              rows.to.offset + run * rows.to.pitch, bytes};
        }
        context.vk().CmdCopyBuffer(batch.commands, from->handle, to->handle, count, regions.data());
    }
}

void record_copy(const Context& context, Batch& batch, const ImagePtr& to, const BufferPtr& from,
                 const hal::RowCopy& rows) {
    to->require_transfers(VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    const BufferUse source(context, batch, from, VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    batch.kept.push_back(to);
    const VkBufferImageCopy texels = texels_of(*to, rows.to, rows.from, rows);
    to->transition(batch.commands, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    context.vk().CmdCopyBufferToImage(batch.commands, from->handle, to->handle(), to->layout(), 1,
                                      &texels);
    to->transition(batch.commands, to->final_layout());
}

void record_copy(const Context& context, Batch& batch, const BufferPtr& to, const ImagePtr& from,
                 const hal::RowCopy& rows) {
    from->require_transfers(VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    const BufferUse destination(context, batch, to, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    batch.kept.push_back(from);
    const VkBufferImageCopy texels = texels_of(*from, rows.from, rows.to, rows);
    from->transition(batch.commands, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    context.vk().CmdCopyImageToBuffer(batch.commands, from->handle(), from->layout(), to->handle, 1,
                                      &texels);
    from->transition(batch.commands, from->final_layout());
}

void record_copy(const Context& context, const Batch& batch, Image& to, Image& from,
                 const VkRect2D& area) {
    const VkOffset3D corner{area.offset.x, area.offset.y, 0};
    const VkImageCopy texels{first_layer, corner, first_layer, corner,
                             VkExtent3D{area.extent.width, area.extent.height, 1}};
    from.transition(batch.commands, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    to.transition(batch.commands, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    context.vk().CmdCopyImage(batch.commands, from.handle(), from.layout(), to.handle(),
                              to.layout(), 1, &texels);
}

void record_host_barrier(const Context& context, const Batch& batch) {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    context.vk().CmdPipelineBarrier(batch.commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                    VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0,
                                    nullptr);
}

}  // namespace polyglaze::vulkan
