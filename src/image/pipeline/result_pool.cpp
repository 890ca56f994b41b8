#include "image/pipeline/result_pool.hpp"

#include <algorithm>
#include <atomic>

#include "image/pixels/tile_buffer.hpp"

namespace polyglaze::image {
namespace {

/// Enough for a caller that holds a few frames. The pool forgets older ones that are still held.
constexpr std::size_t max_pooled_results = 4;

}  // namespace

const ResultPool::Result& ResultPool::take() {
    const auto is_unused = [](const Result& result) {
        return result.value.use_count() == 1 && result.node.use_count() == 2;
    };
    if (const auto found = std::ranges::find_if(results_, is_unused); found != results_.end()) {
        // Another thread may have dropped the last handle, and `use_count` does not order its
        // reads.
        std::atomic_thread_fence(std::memory_order_acquire);
        return *found;
    }
    if (results_.size() == max_pooled_results) {
        results_.erase(results_.begin());
    }
    const Node& model = *model_.node;
    DeviceSource memory = std::get<DeviceSource>(model.operation);
    memory.buffer = make_tile_buffer(memory.packing, Rect::of(model.size)).buffer;
    const auto node = std::make_shared<Node>(std::move(memory), model.size, model.opaque);
    ImageValue value = model_;
    value.node = node;
    results_.push_back({std::make_shared<const ImageValue>(std::move(value)), node});
    return results_.back();
}

}  // namespace polyglaze::image
