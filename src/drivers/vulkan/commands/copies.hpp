#pragma once

#include "drivers/vulkan/commands/queue.hpp"
#include "drivers/vulkan/memory/image.hpp"
#include "hal/command.hpp"

// Recording copies between buffers and images. Each function has the batch keep its operands.

namespace polyglaze::vulkan {

void record_copy(const Context& context, Batch& batch, const BufferPtr& to, const BufferPtr& from,
                 const hal::RowCopy& rows);

// An image counts as the texels of its area, tightly packed. It ends in its final layout.
void record_copy(const Context& context, Batch& batch, const ImagePtr& to, const BufferPtr& from,
                 const hal::RowCopy& rows);
void record_copy(const Context& context, Batch& batch, const BufferPtr& to, const ImagePtr& from,
                 const hal::RowCopy& rows);

/// Copies an area to the same place in another image, and leaves both in layouts for transfers.
void record_copy(const Context& context, const Batch& batch, Image& to, Image& from,
                 const VkRect2D& area);

/// Records the barrier by which the host will see what copies have written.
void record_host_barrier(const Context& context, const Batch& batch);

// Shared memory passes to the queue before each command, and back afterward. These do nothing for
// any other buffer.
void acquire_if_shared(const Context& context, const Batch& batch, const Buffer& buffer);
void release_if_shared(const Context& context, const Batch& batch, const Buffer& buffer);

}  // namespace polyglaze::vulkan
