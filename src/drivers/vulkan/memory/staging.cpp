#include "drivers/vulkan/memory/staging.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::vulkan {
namespace {

/// No device asks more of a uniform buffer's offset.
constexpr std::uint64_t slice_alignment = 256;

/// Beyond this many, idle chunks are freed.
constexpr std::size_t kept_chunks = 64;

bool is_idle(const BufferPtr& chunk) {
    return chunk.use_count() == 1;
}

}  // namespace

Staging::Staging(AllocatorPtr allocator, Placement placement, std::uint64_t chunk_bytes)
    : allocator_(std::move(allocator)), placement_(placement), chunk_bytes_(chunk_bytes) {}

Staging::Slice Staging::take(std::uint64_t bytes) {
    while (chunks_.size() > kept_chunks && is_idle(chunks_.front())) {
        chunks_.erase(chunks_.begin());
    }
    if (!chunks_.empty() && is_idle(chunks_.back())) {
        used_ = 0;
    }
    if (chunks_.empty() || used_ + bytes > chunk_bytes_) {
        if (const auto idle = std::ranges::find_if(chunks_, is_idle); idle != chunks_.end()) {
            std::rotate(idle, idle + 1, chunks_.end());
        } else {
            chunks_.push_back(make_buffer(*allocator_, chunk_bytes_, placement_));
        }
        used_ = 0;
    }
    return {chunks_.back(), std::exchange(used_, round_up(used_ + bytes, slice_alignment))};
}

}  // namespace polyglaze::vulkan
