#include "runtime/buffer.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::runtime {
namespace {

class HeapMemory final : public hal::Memory {
public:
    explicit HeapMemory(std::uint64_t bytes) : bytes_(bytes) {}
    std::byte* host_address() override { return bytes_.data(); }

private:
    std::vector<std::byte> bytes_;
};

}  // namespace

Buffer::Buffer(std::uint64_t size, DevicePtr pinned_for)
    : size_(size), pinned_for_(std::move(pinned_for)) {}

Buffer::Copy& Buffer::copy_in(const DevicePtr& place) {
    const auto found = std::ranges::find(copies_, place, &Copy::place);
    if (found != copies_.end()) {
        return *found;
    }
    MemoryPool::Lease allocation;
    if (place) {
        allocation = place->device_memory().take(size_);
    } else if (pinned_for_) {
        allocation = pinned_for_->pinned_memory().take(size_);
    } else {
        allocation.reset(
            std::make_unique<Allocation>(std::make_unique<HeapMemory>(size_), size_).release());
    }
    return copies_.emplace_back(Copy{place, std::move(allocation)});
}

/// One of the two copies is the host's.
void Buffer::transfer(Copy& from, Copy& to) const {
    Device& device = to.place ? *to.place : *from.place;
    std::vector<Hazard> hazards;
    from.allocation->collect_hazards({.needs_contents = true}, hazards);
    to.allocation->collect_hazards({.writes = true}, hazards);
    const std::vector<hal::FencePtr> after = await_foreign(hazards, &device);

    hal::Memory& source = from.allocation->memory();
    hal::Memory& destination = to.allocation->memory();
    const hal::Region all{.row_bytes = size_};
    QueuedWork work;
    if (to.place) {
        auto fence = device.driver().upload(destination, source.host_address(), all, after);
        work = device.queued(std::move(fence), "uploads", "upload");
    } else {
        auto fence = device.driver().download(destination.host_address(), source, all, after);
        work = device.queued(std::move(fence), "downloads", "download");
    }
    to.allocation->record(true, work);
    from.allocation->record(false, work);
    to.valid = true;
}

void Buffer::refresh(Copy& stale) {
    const auto valid = std::ranges::find_if(copies_, &Copy::valid);
    if (valid == copies_.end()) {
        return;  // Never written.
    }
    Copy& host = copy_in(nullptr);
    if (!host.valid) {
        transfer(*valid, host);
    }
    if (!stale.valid) {
        transfer(host, stale);
    }
}

hal::Memory& Buffer::acquire(const DevicePtr& place, Mode mode, std::vector<Hazard>& hazards) {
    const std::scoped_lock lock(mutex_);
    if (mode != Mode::overwrite && error_) {
        std::rethrow_exception(error_);
    }
    Copy& copy = copy_in(place);
    if (mode != Mode::overwrite && !copy.valid) {
        refresh(copy);
    }
    const Allocation::Use use{.needs_contents = copy.valid && mode != Mode::overwrite,
                              .writes = mode != Mode::read};
    copy.allocation->collect_hazards(use, hazards);
    return copy.allocation->memory();
}

void Buffer::release(const DevicePtr& place, Mode mode, const QueuedWork& work) {
    const std::scoped_lock lock(mutex_);
    Copy& used = copy_in(place);
    used.allocation->record(mode != Mode::read, work);
    if (mode != Mode::read) {
        for (Copy& copy : copies_) {
            copy.valid = &copy == &used;
        }
        error_ = nullptr;
    }
}

void Buffer::spoil(std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    error_ = std::move(error);
}

bool Buffer::involves_other_than(const DevicePtr& device) {
    const std::scoped_lock lock(mutex_);
    const auto is_foreign = [&](const Copy& copy) { return copy.place && copy.place != device; };
    const auto is_at_hand = [&](const Copy& copy) { return copy.place == device && copy.valid; };
    return std::ranges::any_of(copies_, is_foreign) && std::ranges::none_of(copies_, is_at_hand);
}

}  // namespace polyglaze::runtime
