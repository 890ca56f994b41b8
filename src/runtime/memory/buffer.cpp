#include "runtime/memory/buffer.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "runtime/memory/staging.hpp"
#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {
namespace {

MemoryPool::Lease outside_any_pool(std::unique_ptr<hal::Memory> memory, std::uint64_t bytes) {
    return MemoryPool::Lease(
        std::make_unique<Allocation>(std::move(memory), Allocation::Shape{bytes}).release());
}

hal::Region region_of(const Allocation& allocation, const Range& range) {
    const std::optional<hal::Texture>& texture = allocation.shape().texture;
    if (!texture) {
        return {.offset = range.begin, .row_bytes = range.size()};
    }
    const std::uint64_t row = texture->row_bytes();
    return {.row_bytes = row, .rows = texture->height, .device_pitch = row, .host_pitch = row};
}

bool needs_callers_thread(const DevicePtr& place) {
    return place && place->info().needs_callers_thread;
}

std::uint64_t next_moment() {
    static std::atomic<std::uint64_t> clock = 0;
    return clock.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace

Buffer::Buffer(std::uint64_t size, DevicePtr pinned_for, const std::optional<hal::Texture>& pixels)
    : size_(size),
      pinned_for_(std::move(pinned_for)),
      pixels_(pixels),
      needs_callers_thread_(needs_callers_thread(pinned_for_)) {}

BufferPtr Buffer::wrap_external(const DevicePtr& device, std::unique_ptr<hal::Memory> memory,
                                std::uint64_t size, std::shared_ptr<void> owner) {
    auto buffer = std::make_shared<Buffer>(size);
    buffer->is_lent_ = true;
    buffer->is_anchored_ = true;
    buffer->copies_.push_back({device, false, outside_any_pool(std::move(memory), size)});
    buffer->copies_.back().allocation->keep_alive(std::move(owner));
    buffer->copies_.back().valid.add({0, size});
    device->admit(buffer);
    return buffer;
}

BufferPtr Buffer::wrap_host(std::span<std::byte> bytes, bool keeps_contents, bool in_place) {
    auto buffer = std::make_shared<Buffer>(bytes.size());
    buffer->works_in_place_ = in_place;
    buffer->copies_.push_back(
        {.allocation = outside_any_pool(hal::wrap_host_memory(bytes.data()), 0),
         .is_borrowed = true});
    if (keeps_contents) {
        buffer->copies_.back().valid.add({0, bytes.size()});
    }
    return buffer;
}

void Buffer::normalize(Access& access) const {
    const Range all{0, size_};
    if (pixels_ && access.mode == Mode::overwrite &&
        !access.range.covers({0, pixels_->row_bytes() * pixels_->height})) {
        access.mode = Mode::write;
    }
    access.range = pixels_ ? all : all.intersection(access.range);
}

Buffer::Copy& Buffer::copy_in(const DevicePtr& place, bool as_texture) {
    for (Copy& copy : copies_) {
        if (copy.place == place && copy.as_texture == as_texture) {
            return copy;
        }
    }
    if (works_in_place_ && place->info().shares_host_memory) {
        return share_with(place);
    }
    return copies_.emplace_back(Copy{place, as_texture, allocate_in(place, as_texture)});
}

Buffer::Copy& Buffer::share_with(const DevicePtr& device) {
    const Copy& host = copies_.front();
    // A driver may take a copy of the bytes after all, so they must have arrived.
    Hazards arrivals;
    host.allocation->collect_hazards({.needs_contents = true}, arrivals);
    await_foreign(std::move(arrivals), nullptr);
    const hal::HostBytes bytes{host.allocation->memory().host_address()};
    become_resident_of(device);
    return copies_.emplace_back(
        Copy{.place = device,
             .allocation = outside_any_pool(device->driver().import_memory({bytes, size_}), 0),
             .valid = host.valid,
             .is_borrowed = true});
}

void Buffer::collect_hazards(const Copy& copy, const Allocation::Use& use, Hazards& hazards) const {
    copy.allocation->collect_hazards(use, hazards);
    if (!copy.is_borrowed) {
        return;
    }
    for (const Copy& alias : copies_) {
        if (alias.is_borrowed && &alias != &copy) {
            alias.allocation->collect_hazards({.range = use.range, .writes = use.writes}, hazards);
        }
    }
}

Hazards Buffer::pending_work() {
    const std::scoped_lock lock(mutex_);
    Hazards hazards;
    for (const Copy& copy : copies_) {
        copy.allocation->collect_hazards({.writes = true}, hazards);
    }
    return hazards;
}

void Buffer::become_resident_of(const DevicePtr& device) {
    std::erase_if(admitted_by_, [](const auto& old) { return old.expired(); });
    if (std::ranges::count(admitted_by_, device, &std::weak_ptr<Device>::lock) == 0) {
        device->admit(shared_from_this());
        admitted_by_.push_back(device);
    }
}

MemoryPool::Lease Buffer::allocate_in(const DevicePtr& place, bool as_texture) {
    if (is_lent_) {
        base::fail(ErrorCode::invalid_argument, "the application's memory stays on its device");
    }
    const DevicePtr& provider = place ? place : pinned_for_;
    if (!provider) {
        return outside_any_pool(hal::allocate_on_heap(size_), size_);
    }
    become_resident_of(provider);
    if (!place) {
        return provider->pinned_memory().take(size_);
    }
    const hal::Description& device = place->info();
    if (device.needs_callers_thread) {
        needs_callers_thread_ = true;
    }
    if (!pixels_ || (device.has_buffers && !as_texture)) {
        return place->take_memory({size_});
    }
    const hal::Texture texture = as_texture ? *pixels_ : device.texture_for(*pixels_);
    return place->take_memory({texture.row_bytes() * texture.height, texture});
}

/// One of the two copies is the host's.
void Buffer::transfer(Copy& from, Copy& to, const Range& range) const {
    Device& device = to.place ? *to.place : *from.place;
    Hazards hazards;
    from.allocation->collect_hazards({.range = range, .needs_contents = true}, hazards);
    if (to.place && device.info().uploads_read_early) {
        await_foreign(std::exchange(hazards, {}), nullptr);
    }
    collect_hazards(to, {.range = range, .writes = true}, hazards);
    const Fences after = await_foreign(std::move(hazards), &device);

    Allocation& on_host = to.place ? *from.allocation : *to.allocation;
    Allocation& on_device = to.place ? *to.allocation : *from.allocation;
    const Transfer request{to.place ? Direction::upload : Direction::download, on_device.memory(),
                           region_of(on_device, range), after};
    const auto queue = [&] { return queue_transfer(device, request, on_host, range); };
    on_device.record(to.place != nullptr, to.place ? queue() : blaming(device, queue), range);
    to.valid.add(range);
}

void Buffer::bring_to_host(const Range& range) {
    for (Copy& copy : copies_) {
        if (!copy.place) {
            continue;
        }
        for (const Range& held : copy.valid.within(range)) {
            Copy& host = copy_in(nullptr);
            for (const Range& missing : host.valid.gaps(held)) {
                transfer(copy, host, missing);
            }
        }
    }
}

/// What was never written stays out.
void Buffer::refresh(Copy& stale, const Range& range) {
    for (const Range& missing : stale.valid.gaps(range)) {
        bring_to_host(missing);
        const auto host = std::ranges::find(copies_, nullptr, &Copy::place);
        if (!stale.place || host == copies_.end()) {
            continue;
        }
        for (const Range& held : host->valid.within(missing)) {
            transfer(*host, stale, held);
        }
    }
}

void Buffer::require_sound(const Access& access) {
    if (access.mode == Mode::overwrite || !is_spoiled_) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    if (spoiled_.overlaps(access.range)) {
        std::rethrow_exception(error_);
    }
}

hal::Memory& Buffer::acquire(const DevicePtr& place, const Access& access, Hazards& hazards) {
    const std::scoped_lock lock(mutex_);
    const bool needs_contents = access.mode != Mode::overwrite;
    if (needs_contents && spoiled_.overlaps(access.range)) {
        std::rethrow_exception(error_);  // A device has closed since `require_sound`.
    }
    Copy& copy = copy_in(place, access.as_texture);
    if (needs_contents && !copy.valid.covers(access.range)) {
        refresh(copy, access.range);
    } else if (!needs_contents && !place) {
        host_is_overwriting_.add(access.range);
    }
    copy.last_used = next_moment();
    collect_hazards(copy, {access.range, needs_contents, access.mode != Mode::read}, hazards);
    return copy.allocation->memory();
}

void Buffer::release(const DevicePtr& place, const Access& access, const QueuedWork& work) {
    const std::scoped_lock lock(mutex_);
    Copy& used = copy_in(place, access.as_texture);
    used.allocation->record(access.mode != Mode::read, work, access.range);
    if (access.mode == Mode::read) {
        return;
    }
    for (Copy& copy : copies_) {
        if (&copy != &used) {
            copy.valid.remove(access.range);
        }
    }
    used.valid.add(access.range);
    host_is_overwriting_.remove(access.range);
    if (is_spoiled_) {
        spoiled_.remove(access.range);
        is_spoiled_ = !spoiled_.empty();
    }
}

void Buffer::spoil(const Range& range, std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    host_is_overwriting_.remove(range);
    if (!is_lent_) {
        spoiled_.add(range);
        error_ = std::move(error);
        is_spoiled_ = true;
    }
}

void Buffer::clear_error() {
    const std::scoped_lock lock(mutex_);
    spoiled_ = {};
    is_spoiled_ = false;
}

void Buffer::clear() {
    const std::scoped_lock lock(mutex_);
    copies_.clear();
}

void Buffer::evict(const Device& device, const std::exception_ptr& why) {
    const std::scoped_lock lock(mutex_);
    RangeSet lost;
    for (const Copy& copy : copies_) {
        for (const Range& range : copy.valid.ranges()) {
            lost.add(range);
        }
    }
    std::erase_if(copies_, [&](const Copy& copy) {
        return (copy.place ? copy.place : pinned_for_).get() == &device;
    });
    needs_callers_thread_ = needs_callers_thread(pinned_for_) ||
                            std::ranges::any_of(copies_, needs_callers_thread, &Copy::place);
    for (Copy& copy : copies_) {
        if (!copy.place) {
            // What is left may not refer to the device's fences.
            for (const Range& failed : copy.allocation->drain()) {
                copy.valid.remove(failed);
            }
        }
        for (const Range& range : copy.valid.ranges()) {
            lost.remove(range);
        }
    }
    if (!lost.empty() && !is_spoiled_.exchange(true)) {
        error_ = why;
    }
    for (const Range& range : lost.ranges()) {
        spoiled_.add(range);
    }
}

/// Whoever asks holds another buffer's lock, so this one is only tried.
std::unique_lock<std::mutex> Buffer::lock_if_idle() {
    if (holds_ > 0) {
        return {};
    }
    std::unique_lock lock(mutex_, std::try_to_lock);
    return lock && holds_ == 0 && !is_anchored_ ? std::move(lock) : std::unique_lock<std::mutex>();
}

std::optional<std::uint64_t> Buffer::idle_since(const Device& device) {
    std::optional<std::uint64_t> since;
    if (const std::unique_lock lock = lock_if_idle()) {
        for (const Copy& copy : copies_) {
            if (copy.place.get() == &device) {
                since = std::max(since.value_or(0), copy.last_used);
            }
        }
    }
    return since;
}

bool Buffer::bring_to_host_from(const Device& device) {
    try {
        for (const Copy& copy : copies_) {
            if (copy.place.get() != &device) {
                continue;
            }
            for (const Range& range : host_is_overwriting_.gaps({0, size_})) {
                for (const Range& held : copy.valid.within(range)) {
                    bring_to_host(held);
                }
            }
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

bool Buffer::retreat(const Device& device) {
    const std::unique_lock lock = lock_if_idle();
    const auto is_there = [&](const Copy& copy) { return copy.place.get() == &device; };
    return lock && bring_to_host_from(device) && std::erase_if(copies_, is_there) > 0;
}

/// Unlike a retreat, it cannot be put off while the host or another device uses the buffer.
void Buffer::rescue(const Device& device) {
    if (outlives_release_) {
        const std::scoped_lock lock(mutex_);
        bring_to_host_from(device);
    }
}

NativeView Buffer::native_view_on(const DevicePtr& device) {
    const std::scoped_lock lock(mutex_);
    return exposed_memory(device).native_view();
}

std::uintptr_t Buffer::underlying_object_on(const DevicePtr& device) {
    const std::scoped_lock lock(mutex_);
    return exposed_memory(device).underlying_object();
}

const hal::Memory& Buffer::exposed_memory(const DevicePtr& device) {
    if (is_spoiled_) {
        std::rethrow_exception(error_);
    }
    is_anchored_ = true;
    const auto copy = std::ranges::find(copies_, device, &Copy::place);
    if (copy == copies_.end() || copy->valid.empty()) {
        base::fail(ErrorCode::device_lost, "the image is on {} no longer", device->info().id);
    }
    return copy->allocation->memory();
}

Buffer::Distance Buffer::distance_from(const DevicePtr& place, const Access& access) {
    const std::scoped_lock lock(mutex_);
    RangeSet missing;
    if (access.mode != Mode::overwrite) {
        missing.add(access.range);
    }
    Distance distance;
    const auto fetch_from = [&](const Copy& copy) {
        for (const Range& held : copy.valid.within(access.range)) {
            for (const Range& fetched : missing.within(held)) {
                missing.remove(fetched);
                if (copy.place != place) {
                    distance.bytes += fetched.size();
                    distance.holder = copy.place;
                }
            }
        }
    };
    for (const DevicePtr& nearer : {place, DevicePtr()}) {
        if (const auto copy = std::ranges::find(copies_, nearer, &Copy::place);
            copy != copies_.end()) {
            fetch_from(*copy);
        }
    }
    std::ranges::for_each(copies_, fetch_from);
    return distance;
}

DevicePtr Buffer::last_device() {
    const std::scoped_lock lock(mutex_);
    const auto recency = [](const Copy& copy) { return copy.place ? copy.last_used : 0; };
    return copies_.empty() ? nullptr : std::ranges::max_element(copies_, {}, recency)->place;
}

bool Buffer::involves_other_than(const DevicePtr& device, const Access& access) {
    const std::scoped_lock lock(mutex_);
    const auto is_foreign = [&](const Copy& copy) { return copy.place && copy.place != device; };
    const auto is_at_hand = [&](const Copy& copy) {
        return copy.place == device && copy.valid.covers(access.range);
    };
    return std::ranges::any_of(copies_, is_foreign) && std::ranges::none_of(copies_, is_at_hand);
}

}  // namespace polyglaze::runtime
