#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/object_pool.hpp"
#include "hal/driver.hpp"
#include "os/forks.hpp"
#include "runtime/memory/range.hpp"

// Blocks of memory, and the hazards that order the queued work which reads and writes them.

namespace polyglaze::runtime {

class Device;

/// Work that has been handed to a device.
struct QueuedWork {
    Device* device = nullptr;
    hal::FencePtr fence;

    /// Set only if the device can export the fence, so that another device can wait for it. The
    /// fence is valid for that only while the device still has `exporter_serial`.
    std::weak_ptr<Device> exporter;
    std::uint64_t exporter_serial = 0;
};

/// Waits for the work, and returns whether it succeeded. Even work that failed no longer touches
/// its memory afterward.
bool wait_ignoring_errors(const QueuedWork& work);

/// Whether the work has ended. Unlike `Fence::finished`, this becomes true even if nobody waits.
bool poll_for_end(const QueuedWork& work);

/// Queued work that must end before some memory is touched.
struct Hazard {
    QueuedWork work;

    /// Whether the work writes bytes that the next user needs. If not, its failure does no harm.
    bool supplies_contents = false;
};

using Hazards = base::PooledVector<Hazard>;
using Fences = base::PooledVector<hal::FencePtr>;

/// A block of memory, with the queued work that still touches it. The two stay together in a
/// `MemoryPool`, so a block can be reused at once: its next user is ordered behind its last.
/// The owner of an allocation provides the locking.
class Allocation {
public:
    struct Shape {
        std::uint64_t bytes = 0;
        std::optional<hal::Texture> texture;  ///< Empty for linear memory.

        bool operator==(const Shape& other) const = default;
    };

    Allocation(std::unique_ptr<hal::Memory> memory, const Shape& shape);

    /// Waits for the queued work, unless the driver keeps the memory alive for that work itself.
    ~Allocation();

    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;

    hal::Memory& memory() const { return *memory_; }
    const Shape& shape() const { return shape_; }

    /// Whether it may be a vendor's, or refer to a vendor's work, in a process that must not touch
    /// those.
    bool is_forbidden() const {
        return fork_generation_ != os::fork_generation() && os::are_drivers_forbidden();
    }

    /// Notes that another device copies from this memory. The memory's own driver does not know of
    /// that work, so the destructor must wait for it.
    void note_peer_access() { has_peer_access_ = true; }
    bool has_peer_access() const { return has_peer_access_; }

    /// What some new work will do with the memory.
    struct Use {
        Range range;
        bool needs_contents = false;
        bool writes = false;
    };

    /// Appends the work that must end before `use` may start.
    void collect_hazards(const Use& use, Hazards& hazards) const;

    /// Notes new work, which must have been ordered after its hazards. Work that the host has done
    /// has no fence.
    void record(bool writing, const QueuedWork& work, const Range& range = {});

    /// Call this when a pooled block is reused: pending writes still order later work, but their
    /// errors are no longer passed on.
    void discard_contents();

    /// Waits for the queued work and forgets it. Returns the ranges whose writers failed.
    Ranges drain();

private:
    struct PendingAccess {
        Range range;
        QueuedWork work;
    };
    using PendingAccesses = base::PooledVector<PendingAccess, 2>;

    static constexpr std::size_t least_prune_threshold = 8;

    static bool merge_into(PendingAccess& earlier, const PendingAccess& later);
    void prune();

    std::unique_ptr<hal::Memory> memory_;
    Shape shape_;
    PendingAccesses writers_;
    PendingAccesses readers_;
    std::size_t prune_threshold_ = least_prune_threshold;
    bool has_peer_access_ = false;
    std::uint32_t fork_generation_ = os::fork_generation();
};

/// Waits on the host for the hazards that are other devices' work, and returns the fences of the
/// rest, which `device` can wait for by itself. A null device is the host, which waits for all.
/// Raises the error of a failed hazard that supplies contents.
Fences resolve_hazards(Hazards&& hazards, const Device* device);

}  // namespace polyglaze::runtime
