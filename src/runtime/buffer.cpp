#include "runtime/buffer.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::runtime {
namespace {

MemoryPool::Lease outside_any_pool(std::unique_ptr<hal::Memory> memory, std::uint64_t bytes) {
    return MemoryPool::Lease(
        std::make_unique<Allocation>(std::move(memory), Allocation::Shape{bytes}).release());
}

hal::Region all_of(const Allocation& allocation, std::uint64_t bytes) {
    const std::optional<hal::Texture>& texture = allocation.shape().texture;
    if (!texture) {
        return {.row_bytes = bytes};
    }
    const std::uint64_t row = texture->row_bytes();
    return {.row_bytes = row, .rows = texture->height, .device_pitch = row, .host_pitch = row};
}

}  // namespace

Buffer::Buffer(std::uint64_t size, DevicePtr pinned_for, const std::optional<hal::Texture>& pixels)
    : size_(size),
      pinned_for_(std::move(pinned_for)),
      pixels_(pixels),
      needs_callers_thread_(pinned_for_ && pinned_for_->info().needs_callers_thread) {}

BufferPtr Buffer::around(const DevicePtr& device, std::unique_ptr<hal::Memory> lent) {
    auto buffer = std::make_shared<Buffer>(0);
    buffer->is_lent_ = true;
    buffer->copies_.push_back({device, outside_any_pool(std::move(lent), 0), true});
    device->admit(buffer);
    return buffer;
}

Buffer::Copy& Buffer::copy_in(const DevicePtr& place) {
    const auto found = std::ranges::find(copies_, place, &Copy::place);
    if (found != copies_.end()) {
        return *found;
    }
    return copies_.emplace_back(Copy{place, allocate_in(place)});
}

MemoryPool::Lease Buffer::allocate_in(const DevicePtr& place) {
    if (is_lent_) {
        base::fail(ErrorCode::invalid_argument, "the application's memory stays on its device");
    }
    const DevicePtr& provider = place ? place : pinned_for_;
    if (!provider) {
        return outside_any_pool(hal::allocate_on_heap(size_), size_);
    }
    provider->admit(shared_from_this());
    if (!place) {
        return provider->pinned_memory().take(size_);
    }
    const hal::Description& device = place->info();
    if (device.needs_callers_thread) {
        needs_callers_thread_ = true;
    }
    if (!device.has_buffers && pixels_) {
        return place->device_memory().take(device.texture_for(*pixels_));
    }
    return place->device_memory().take(size_);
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
    const hal::Region all = all_of(to.place ? *to.allocation : *from.allocation, size_);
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
    if (!is_lent_) {
        error_ = std::move(error);
    }
}

void Buffer::evict(const Device& device, const std::exception_ptr& why) {
    const std::scoped_lock lock(mutex_);
    const bool was_written = std::ranges::any_of(copies_, &Copy::valid);
    std::erase_if(copies_, [&](const Copy& copy) {
        return (copy.place ? copy.place : pinned_for_).get() == &device;
    });
    // What is left may not refer to the device's fences.
    for (Copy& copy : copies_) {
        if (!copy.place && !copy.allocation->settle()) {
            copy.valid = false;
        }
    }
    if (was_written && !error_ && std::ranges::none_of(copies_, &Copy::valid)) {
        error_ = why;
    }
}

std::uintptr_t Buffer::handle_on(const DevicePtr& device, HandleQuery query) {
    const std::scoped_lock lock(mutex_);
    if (error_) {
        std::rethrow_exception(error_);
    }
    const auto copy = std::ranges::find(copies_, device, &Copy::place);
    if (copy == copies_.end() || !copy->valid) {
        base::fail(ErrorCode::device_lost, "the image is on {} no longer", device->info().id);
    }
    return (copy->allocation->memory().*query)();
}

bool Buffer::involves_other_than(const DevicePtr& device) {
    const std::scoped_lock lock(mutex_);
    const auto is_foreign = [&](const Copy& copy) { return copy.place && copy.place != device; };
    const auto is_at_hand = [&](const Copy& copy) { return copy.place == device && copy.valid; };
    return std::ranges::any_of(copies_, is_foreign) && std::ranges::none_of(copies_, is_at_hand);
}

}  // namespace polyglaze::runtime
