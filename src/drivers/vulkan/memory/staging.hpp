#pragma once

#include <cstddef>
#include <vector>

#include "drivers/vulkan/memory/buffer.hpp"

namespace polyglaze::vulkan {

/// Mapped memory for the bytes that a command takes from ordinary memory of the host's, or has for
/// it. Slices are cut in order from chunks, and a chunk is used again when no slice refers to it.
/// The caller provides the locking.
class Staging {
public:
    struct Slice {
        BufferPtr buffer;
        std::uint64_t offset = 0;

        std::byte* address() const { return buffer->memory->address + offset; }
    };

    Staging(AllocatorPtr allocator, Placement placement, std::uint64_t chunk_bytes);

    /// The size of the largest slice.
    std::uint64_t chunk_bytes() const { return chunk_bytes_; }

    Slice take(std::uint64_t bytes);

private:
    AllocatorPtr allocator_;
    Placement placement_;
    std::uint64_t chunk_bytes_;
    std::vector<BufferPtr> chunks_;  // The last is being cut.
    std::uint64_t used_ = 0;         // Of the last.
};

}  // namespace polyglaze::vulkan
