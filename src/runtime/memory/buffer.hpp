#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/devices/device.hpp"

namespace polyglaze::runtime {

struct Job;
class Buffer;

using BufferPtr = std::shared_ptr<Buffer>;

enum class Mode {
    read,
    write,      ///< May read, and may leave bytes unwritten, so the old contents are kept.
    overwrite,  ///< The old contents are not needed.
};

struct Access {
    BufferPtr buffer;
    Mode mode = Mode::read;
    Range range;              ///< The task touches no other bytes, but gets memory for all.
    bool as_texture = false;  ///< Even on a device that has buffers.
};

/// Bytes that can be wherever they are needed. It keeps a copy in each place that has used it, and
/// knows which ranges of each are valid. Until it is written, its contents are undefined and it
/// takes no memory. Users reach the bytes only through `Scheduler`.
class Buffer final : public Evictable, public std::enable_shared_from_this<Buffer> {
public:
    /// With `pinned_for`, the host's copy comes from that device's pinned memory. If it starts with
    /// tightly packed `pixels`, a device can hold those in a texture, and it only moves whole.
    explicit Buffer(std::uint64_t size, DevicePtr pinned_for = nullptr,
                    const std::optional<hal::Texture>& pixels = std::nullopt);

    /// The application's memory on a device. That may change at any time, so it is never copied
    /// to another place, and never counts as spoiled.
    static BufferPtr wrap_external(const DevicePtr& device, std::unique_ptr<hal::Memory> memory,
                                   std::uint64_t size, std::shared_ptr<void> owner = nullptr);

    /// Its host's copy is the caller's memory, which must outlive it or its `clear`. With
    /// `in_place`, a device that can works on that very memory.
    static BufferPtr wrap_host(std::span<std::byte> bytes, bool keeps_contents,
                               bool in_place = true);

    std::uint64_t size() const { return size_; }

    /// Before its first use: has it move to the host when a device is released.
    void keep_through_release() { outlives_release_ = true; }

    /// Forgets that writers have failed, for a caller who will write their part again. No task may
    /// be waiting to be issued.
    void clear_error();

    /// Waits for the queued work, and lets go of all memory. No task may use it again.
    void clear();

    // These ask the valid copy on `device`, and keep it there from now on. They raise the error
    // that took that copy's place.
    NativeView native_view_on(const DevicePtr& device);
    std::uintptr_t underlying_object_on(const DevicePtr& device);

    /// What an access in `place` would have to fetch, as things stand.
    struct Distance {
        std::uint64_t bytes = 0;
        DevicePtr holder;  ///< Another device, if some bytes are not on the host.
    };
    Distance distance_from(const DevicePtr& place, const Access& access);

    /// Of the devices that still hold a copy, the one that used it last. Null if there is none.
    DevicePtr last_device();

    /// No task may be using the device's copy.
    void evict(const Device& device, const std::exception_ptr& why) override;

    std::optional<std::uint64_t> idle_since(const Device& device) override;
    bool retreat(const Device& device) override;
    void rescue(const Device& device) override;

private:
    friend class Scheduler;

    struct Copy {
        DevicePtr place;  // Null for the host.
        bool as_texture = false;
        MemoryPool::Lease allocation;
        RangeSet valid;
        std::uint64_t last_used = 0;
        bool is_borrowed = false;  // All such copies are the same bytes.
    };

    /// A job that a new one may have to follow.
    struct Claim {
        Range range;
        std::weak_ptr<Job> job;
    };

    /// Gives an access the range that is tracked for it. The functions below take only such.
    void normalize(Access& access) const;

    /// Raises the error that spoiled the contents, if they are needed.
    void require_sound(const Access& access);

    /// Readies the copy in `place`, queueing transfers for what is stale, and adds what must finish
    /// before it is touched.
    hal::Memory& acquire(const DevicePtr& place, const Access& access, Hazards& hazards);

    /// Notes the work that used what `acquire` gave.
    void release(const DevicePtr& place, const Access& access, const QueuedWork& work);

    /// A writer failed: readers get its error until the range is overwritten.
    void spoil(const Range& range, std::exception_ptr error);

    /// Whether `acquire` and the wait for its hazards could block on another device.
    bool involves_other_than(const DevicePtr& device, const Access& access);

    const hal::Memory& exposed_memory(const DevicePtr& device);

    /// All the queued work that touches it.
    Hazards pending_work();

    void collect_hazards(const Copy& copy, const Allocation::Use& use, Hazards& hazards) const;
    Copy& share_with(const DevicePtr& device);
    Copy& copy_in(const DevicePtr& place, bool as_texture = false);
    MemoryPool::Lease allocate_in(const DevicePtr& place, bool as_texture);
    void become_resident_of(const DevicePtr& device);
    void bring_to_host(const Range& range);
    bool bring_to_host_from(const Device& device);
    void refresh(Copy& stale, const Range& range);
    void transfer(Copy& from, Copy& to, const Range& range) const;
    std::unique_lock<std::mutex> lock_if_idle();

    std::uint64_t size_;
    DevicePtr pinned_for_;
    std::optional<hal::Texture> pixels_;
    bool is_lent_ = false;
    bool works_in_place_ = false;
    bool outlives_release_ = false;
    std::atomic<bool> needs_callers_thread_;  // Whether a device that holds any of it does.
    std::atomic<std::size_t> holds_ = 0;      // While there are any, it does not retreat.

    std::mutex mutex_;
    std::list<Copy> copies_;
    std::vector<std::weak_ptr<Device>> admitted_by_;
    bool is_anchored_ = false;      // Its handle is known outside, so it never retreats.
    RangeSet host_is_overwriting_;  // A rescue must not put the old bytes there.
    RangeSet spoiled_;
    std::exception_ptr error_;
    std::atomic<bool> is_spoiled_ = false;

    // The scheduler's mutex guards these.
    std::vector<Claim> writers_;
    std::vector<Claim> readers_;
};

}  // namespace polyglaze::runtime
