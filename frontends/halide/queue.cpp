#include "queue.hpp"

#include "base/fail.hpp"
#include "runtime/devices/process.hpp"
#include "runtime/devices/selection.hpp"

namespace polyglaze::halide {

Queue::DeviceLock::DeviceLock(const Queue& queue)
    : use_(*queue.device_, runtime::Device::Use::By::task) {
    if (queue.is_closed()) {
        base::fail(ErrorCode::device_lost,
                   "the context on {} has been lost, with the buffers in it; free them",
                   queue.info().name);
    }
}

Queue::Queue(runtime::DevicePtr device) : device_(std::move(device)), serial_(device_->serial()) {}

std::shared_ptr<hal::Memory> Queue::window(hal::Memory& /*whole*/,
                                           const runtime::Range& /*bytes*/) {
    return nullptr;
}

runtime::QueuedWork Queue::queued(hal::FencePtr fence, std::string_view engine,
                                  std::string_view name) {
    runtime::QueuedWork work = device_->queued(std::move(fence), engine, name);
    note_queued(work.fence);
    return work;
}

void Queue::note_queued(const hal::FencePtr& fence) {
    const std::scoped_lock lock(mutex_);
    if (!latest_ || fence->follows(*latest_)) {
        latest_ = fence;
    }
}

hal::FencePtr Queue::latest() {
    const std::scoped_lock lock(mutex_);
    return latest_;
}

void Queue::finish() {
    if (const hal::FencePtr fence = latest()) {
        fence->wait();
    }
}

void Queue::release(bool is_empty) {
    if (is_closed()) {
        return;
    }
    if (!driver().lost()) {
        finish();
    }
    {
        const std::scoped_lock lock(mutex_);
        kernels_.clear();
        latest_.reset();
    }
    if (is_empty) {
        device_->close(runtime::Device::Closing::release);
        return;
    }
    const DeviceLock device_lock(*this);
    device_->device_memory().free_idle_blocks();
    device_->pinned_memory().free_idle_blocks();
    driver().require_usable();  // GL deletes only within a command.
}

std::shared_ptr<const void> Queue::find_kernels(const std::string& source) {
    const std::scoped_lock lock(mutex_);
    const auto found = kernels_.find(&source);
    return found == kernels_.end() ? nullptr : found->second;
}

void Queue::keep_kernels(const std::string& source, std::shared_ptr<const void> kernels) {
    const std::scoped_lock lock(mutex_);
    kernels_.emplace(&source, std::move(kernels));
}

runtime::DevicePtr device_from_environment(std::string_view api) {
    const auto selection = runtime::selection_from_environment(runtime::devices(), api);
    return selection ? selection->devices.front() : nullptr;
}

}  // namespace polyglaze::halide
