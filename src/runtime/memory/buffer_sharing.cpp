// Memory that a buffer shares with the application: the application's own, and replicas whose
// handles it has been given.

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "runtime/memory/buffer.hpp"

namespace polyglaze::runtime {

NativeView Buffer::native_view_on(const DevicePtr& device) {
    require_allowed();
    const std::scoped_lock lock(mutex_);
    return exposed_memory(device).native_view();
}

hal::Memory& Buffer::exposed_memory(const DevicePtr& device) {
    if (is_poisoned_) {
        std::rethrow_exception(error_);
    }
    is_exposed_ = true;
    const auto replica = std::ranges::find(replicas_, device, &Replica::device);
    if (replica == replicas_.end() || replica->valid.empty()) {
        base::fail(ErrorCode::device_lost, "the image is on {} no longer", device->info().id);
    }
    return replica->allocation->memory();
}

std::optional<Buffer::StorageRange> Buffer::exposed_storage_on(const DevicePtr& device) {
    require_allowed();
    const std::scoped_lock lock(mutex_);
    const auto replica = std::ranges::find(replicas_, device, &Replica::device);
    if (!is_exposed_ || replica == replicas_.end()) {
        return std::nullopt;
    }
    const hal::Memory& memory = replica->allocation->memory();
    const std::uint64_t first = memory.underlying_offset();
    return StorageRange{memory.underlying_object(), {first, first + size_}};
}

bool Buffer::shares_storage_with(Buffer& other) {
    const DevicePtr& device = external_device_ ? external_device_ : other.external_device_;
    if (this == &other || !device) {
        return this == &other;
    }
    const std::optional<StorageRange> ours = exposed_storage_on(device);
    const std::optional<StorageRange> theirs = other.exposed_storage_on(device);
    return ours && theirs && ours->object == theirs->object && ours->bytes.overlaps(theirs->bytes);
}

bool Buffer::has_user_queue() {
    if (!external_device_) {
        return false;
    }
    require_allowed();
    const std::scoped_lock lock(mutex_);
    return !replicas_.empty() && replicas_.front().allocation->memory().has_user_queue();
}

void Buffer::set_user_queue(void* queue) {
    if (!external_device_) {
        base::fail(ErrorCode::invalid_argument, "only the application's own memory has a stream");
    }
    visit_memory_on(external_device_,
                    [queue](hal::Memory& memory) { memory.set_user_queue(queue); });
}

void Buffer::visit_memory_on(const DevicePtr& device,
                             const std::function<void(hal::Memory&)>& visit) {
    require_allowed();
    const std::scoped_lock lock(mutex_);
    visit(exposed_memory(device));
}

/// Whether there is an owner, which may hold a null pointer, and work that it must outlast. A
/// context that only its own thread can use is left out: nobody else could poll its fences, and it
/// keeps its objects for as long as its work needs them.
bool Buffer::owner_awaits_work() const {
    return owner_.use_count() > 0 && !replicas_.empty() && !needs_callers_thread(external_device_);
}

RetiredMemory Buffer::take_owned_memory() {
    RetiredMemory retired{external_device_};
    if (owner_awaits_work()) {
        retired.allocation = std::move(replicas_.front().allocation);
    }
    retired.owner = std::move(owner_);
    replicas_.clear();
    return retired;
}

void Buffer::detach(const std::exception_ptr& why) {
    if (is_forbidden()) {
        return;
    }
    std::unique_lock lock(mutex_);
    RetiredMemory retired = take_owned_memory();
    poisoned_.add({0, size_});
    if (!is_poisoned_.exchange(true)) {
        error_ = why;
    }
    lock.unlock();
    release_after_work(std::move(retired));
}

}  // namespace polyglaze::runtime
