#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/devices/device.hpp"
#include "runtime/memory/retired_memory.hpp"

// Buffers whose bytes move to whichever device needs them, and the accesses that tasks declare.

namespace polyglaze::runtime {

struct Job;
class Buffer;

using BufferPtr = std::shared_ptr<Buffer>;

enum class Mode {
    read,
    write,      ///< May also read, and may leave bytes unwritten, so the old contents are kept.
    overwrite,  ///< The old contents are not needed.
};

/// What a task does with one buffer.
struct Access {
    BufferPtr buffer;
    Mode mode = Mode::read;
    Range range;  ///< The task touches no other bytes, but gets memory for the whole buffer.
    bool as_texture = false;  ///< Whether it needs a texture even on a device that has buffers.
};

using Accesses = base::PooledVector<Access>;

/// Bytes that can be wherever they are needed. A buffer keeps a *replica* on the host and on each
/// device that has used it, and knows which ranges of each replica are valid. Until it is written,
/// its contents are undefined and it takes no memory. The bytes are reached only through
/// `Scheduler`. Wherever a function here takes a device, null stands for the host.
///
/// A range is *poisoned* if its writer failed, or if its only valid replica was lost. A task that
/// needs such bytes gets that error, until they are overwritten.
class Buffer final : public Evictable, public std::enable_shared_from_this<Buffer> {
public:
    /// With `pinned_for`, the host's replica comes from that device's pinned memory. If the buffer
    /// starts with tightly packed `pixels`, a device can hold those in a texture, and the buffer
    /// then moves only as a whole.
    explicit Buffer(std::uint64_t size, DevicePtr pinned_for = nullptr,
                    const std::optional<hal::Texture>& pixels = std::nullopt);

    ~Buffer() override;

    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    /// Wraps `size` bytes of the application's memory on a device. The application may change them
    /// at any time, so they are never copied elsewhere, and a failed writer does not poison them.
    /// An `owner` is kept until the buffer is gone or detached, and the work on the memory has
    /// ended. See retired_memory.hpp.
    static BufferPtr wrap_external(const DevicePtr& device, std::unique_ptr<hal::Memory> memory,
                                   std::uint64_t size, std::shared_ptr<void> owner = nullptr);

    /// Makes a buffer whose host replica is the caller's memory, which must stay valid until the
    /// buffer is destroyed or cleared. With `in_place`, a device that shares the host's memory
    /// works on those very bytes.
    static BufferPtr wrap_host(std::span<std::byte> bytes, bool keeps_contents,
                               bool in_place = true);

    /// Makes a buffer that the host and its own device, `host`, share without copies. Its memory
    /// comes from that device's pinned pool at once.
    static BufferPtr shared_with_host(const DevicePtr& host, std::uint64_t size);

    std::uint64_t size() const { return size_; }

    /// Has the contents written back to the host when a device that holds them is released. Call
    /// this before the buffer's first use.
    void write_back_on_release() { writes_back_on_release_ = true; }

    /// Makes no range poisoned, for a caller who will write the failed parts again. No task that
    /// uses the buffer may be waiting to be issued.
    void clear_error();

    /// Frees all replicas, which leaves the contents undefined. It waits for queued work only on
    /// the caller's memory. All tasks that use the buffer must have been issued.
    void clear();

    /// Describes the valid replica on `device`, which is never evicted to the host from then on. If
    /// that replica is gone, this raises the error that says why.
    NativeView native_view_on(const DevicePtr& device);

    /// Calls `visit` with the driver's object for that replica, under the buffer's lock.
    void visit_memory_on(const DevicePtr& device, const std::function<void(hal::Memory&)>& visit);

    /// The device of the application's memory. Null for any other buffer.
    const DevicePtr& external_device() const { return external_device_; }

    /// Whether writing one buffer could change the other. Two buffers can share bytes only if the
    /// application has handles of both.
    bool shares_storage_with(Buffer& other);

    // For the application's memory. See `hal::Memory`.
    bool has_user_queue();
    void set_user_queue(void* queue);

    /// Lets go of the application's memory, and has later tasks raise `why`. No task may be using
    /// the buffer.
    void detach(const std::exception_ptr& why);

    struct FetchCost {
        std::uint64_t bytes = 0;
        DevicePtr holder;  ///< Another device, if some of the bytes are not on the host.
    };

    /// What an access on `device` would have to fetch if it were issued now.
    FetchCost fetch_cost(const DevicePtr& device, const Access& access);

    /// Of the devices that still hold a replica, the one that used it last. Null if there is none.
    DevicePtr last_device();

    // See `Evictable`. During `discard`, no task may be using the device's replica.
    void discard(const Device& device, const std::exception_ptr& why) override;
    std::optional<std::uint64_t> idle_since(const Device& device) override;
    bool evict_to_host(const Device& device) override;
    void write_back(const Device& device) override;

private:
    friend class Scheduler;

    struct Replica {
        DevicePtr device;
        bool as_texture = false;
        MemoryPool::Lease allocation;
        RangeSet valid;
        std::uint64_t last_used = 0;
        bool is_callers_memory = false;  // All such replicas are aliases of the same bytes.
    };

    /// An access by a job that may not have been issued yet. A conflicting job must follow it.
    struct Claim {
        Range range;
        std::weak_ptr<Job> job;
    };
    using Claims = base::PooledVector<Claim, 2>;

    // What the scheduler calls.

    /// Gives an access the range that is tracked for it. The functions below take only such ones.
    void normalize(Access& access) const;

    /// If the access needs contents that are poisoned, raises their error.
    void require_valid(const Access& access);

    /// Readies the replica on `device`, queueing transfers for its stale ranges. Appends the work
    /// that must end before the replica is touched.
    hal::Memory& acquire(const DevicePtr& device, const Access& access, Hazards& hazards);

    /// Notes the work that used the memory from `acquire`.
    void release(const DevicePtr& device, const Access& access, const QueuedWork& work);

    /// Notes that a writer has failed, so that readers get its error.
    void poison(const Range& range, std::exception_ptr error);

    /// Whether `acquire`, or the wait for its hazards, could block on another device.
    bool involves_other_than(const DevicePtr& device, const Access& access);

    /// All the queued work that touches the buffer.
    Hazards pending_work();

    // These need `mutex_`.

    Replica& replica_on(const DevicePtr& device, bool as_texture = false);
    Replica& alias_host_memory_on(const DevicePtr& device);
    MemoryPool::Lease allocate_on(const DevicePtr& device, bool as_texture);
    void register_with(const DevicePtr& device);
    void collect_hazards(const Replica& replica, const Allocation::Use& use,
                         Hazards& hazards) const;
    hal::Memory& exposed_memory(const DevicePtr& device);
    bool owner_awaits_work() const;
    RetiredMemory take_owned_memory();

    void refresh(Replica& stale, const Range& range);
    void refresh_from_peers(Replica& stale, const Range& range);
    void bring_to_host(const Range& range);
    bool bring_to_host_from(const Device& device);
    void transfer(Replica& from, Replica& to, const Range& range) const;
    static bool can_copy_directly(const Replica& from, const Replica& to);
    static void copy_directly(Replica& from, Replica& to, const Range& range);

    // These are called without `mutex_`.

    struct StorageRange {
        std::uintptr_t object = 0;
        Range bytes;
    };
    std::optional<StorageRange> exposed_storage_on(const DevicePtr& device);
    void note_use_by(const DevicePtr& device);
    bool is_forbidden() const;
    void require_allowed() const;
    std::unique_lock<os::ForkSafeMutex> lock_if_idle(const Device& device);

    std::uint64_t size_;
    DevicePtr pinned_for_;
    std::optional<hal::Texture> pixels_;
    DevicePtr external_device_;
    bool works_in_place_ = false;
    bool writes_back_on_release_ = false;
    std::atomic<bool> needs_callers_thread_;    // Whether any device that holds a replica does.
    std::atomic<bool> has_met_vendor_ = false;  // Whether a vendor's driver has ever held it.
    std::atomic<std::size_t> active_jobs_ = 0;  // While there are any, no replica is evicted.

    os::ForkSafeMutex mutex_;
    std::shared_ptr<void> owner_;  // Declared before the replicas, so that it outlives them.
    std::list<Replica> replicas_;
    std::vector<std::weak_ptr<Device>> registered_with_;
    bool is_exposed_ = false;       // The application knows a handle, so no replica is evicted.
    RangeSet host_is_overwriting_;  // A write-back must not put the old bytes there.
    RangeSet poisoned_;
    std::exception_ptr error_;
    std::atomic<bool> is_poisoned_ = false;

    // The scheduler's mutex guards these.
    Claims writers_;
    Claims readers_;
};

}  // namespace polyglaze::runtime
