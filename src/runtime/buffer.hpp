#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/device.hpp"

namespace polyglaze::runtime {

struct Job;

enum class Mode {
    read,
    write,      ///< May read, and may leave bytes unwritten, so the old contents are kept.
    overwrite,  ///< The old contents are not needed.
};

/// Bytes that can be wherever they are needed. It keeps a copy in each place that has used it, and
/// knows which copies are valid. Until it is written, its contents are undefined and it takes no
/// memory. Users reach the bytes only through `Scheduler`.
class Buffer final : public Resident, public std::enable_shared_from_this<Buffer> {
public:
    /// With `pinned_for`, the host's copy comes from that device's pinned memory. If it starts with
    /// tightly packed `pixels`, a device that has no buffers can hold those in a texture.
    explicit Buffer(std::uint64_t size, DevicePtr pinned_for = nullptr,
                    const std::optional<hal::Texture>& pixels = std::nullopt);

    /// The application's memory on a device. That may change at any time, so it is never copied
    /// to another place, and never counts as spoilt.
    static std::shared_ptr<Buffer> around(const DevicePtr& device,
                                          std::unique_ptr<hal::Memory> lent);

    std::uint64_t size() const { return size_; }

    /// Asks the valid copy on `device` for a handle. Raises the error that took that copy's place.
    using HandleQuery = std::uintptr_t (hal::Memory::*)() const;
    std::uintptr_t handle_on(const DevicePtr& device, HandleQuery query);

    /// No task may be using the device's copy.
    void evict(const Device& device, const std::exception_ptr& why) override;

private:
    friend class Scheduler;

    struct Copy {
        DevicePtr place;  // Null for the host.
        MemoryPool::Lease allocation;
        bool valid = false;
    };

    /// Readies the copy in `place`, queueing transfers if it is stale, and adds what must finish
    /// before it is touched. Raises the error that spoilt the contents, if they are needed.
    hal::Memory& acquire(const DevicePtr& place, Mode mode, std::vector<Hazard>& hazards);

    /// Notes the work that used what `acquire` gave.
    void release(const DevicePtr& place, Mode mode, const QueuedWork& work);

    /// A writer failed: readers get its error until the buffer is overwritten.
    void spoil(std::exception_ptr error);

    /// Whether `acquire` and the wait for its hazards could block on another device.
    bool involves_other_than(const DevicePtr& device);

    Copy& copy_in(const DevicePtr& place);
    MemoryPool::Lease allocate_in(const DevicePtr& place);
    void refresh(Copy& stale);
    void transfer(Copy& from, Copy& to) const;

    std::uint64_t size_;
    DevicePtr pinned_for_;
    std::optional<hal::Texture> pixels_;
    bool is_lent_ = false;
    std::atomic<bool> needs_callers_thread_;  // Whether a device that holds any of it does.

    std::mutex mutex_;
    std::list<Copy> copies_;
    std::exception_ptr error_;

    // The jobs that a new one may have to follow. The scheduler's mutex guards these.
    std::weak_ptr<Job> last_writer_;
    std::vector<std::weak_ptr<Job>> readers_;
};

using BufferPtr = std::shared_ptr<Buffer>;

}  // namespace polyglaze::runtime
