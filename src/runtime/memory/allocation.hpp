#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/small_vector.hpp"
#include "hal/driver.hpp"
#include "runtime/memory/range.hpp"

namespace polyglaze::runtime {

class Device;

/// Work that has been handed to a device.
struct QueuedWork {
    Device* device = nullptr;
    hal::FencePtr fence;
};

/// Waits, and returns whether the work succeeded. If it failed, it has let go of its memory too.
bool wait_ignoring_errors(const QueuedWork& work);

/// Queued work that must end before some memory is touched.
struct Hazard {
    QueuedWork work;

    /// Whether it makes bytes that are needed. If not, its failure does no harm.
    bool supplies_contents = false;
};

using Hazards = base::SmallVector<Hazard>;
using Fences = base::SmallVector<hal::FencePtr>;

/// A block of memory, with the queued work that still touches it. The two stay together in the
/// pool, so a block can be reused at once: its next user is ordered behind the last.
/// Its owner provides the locking.
class Allocation {
public:
    struct Shape {
        std::uint64_t bytes = 0;
        std::optional<hal::Texture> texture;  ///< None for linear memory.

        bool operator==(const Shape& other) const = default;
    };

    Allocation(std::unique_ptr<hal::Memory> memory, const Shape& shape);

    /// Waits for the queued work, unless the driver does.
    ~Allocation();

    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;

    hal::Memory& memory() const { return *memory_; }
    const Shape& shape() const { return shape_; }

    /// Keeps `owner` until this is destroyed, which then waits for the queued work in any case.
    void keep_alive(std::shared_ptr<void> owner) { owner_ = std::move(owner); }

    struct Use {
        Range range;
        bool needs_contents = false;
        bool writes = false;
    };

    /// Adds what must finish before this memory is used.
    void collect_hazards(const Use& use, Hazards& hazards) const;

    /// `work` must have been ordered after the hazards. It has no fence if the host did it.
    void record(bool writing, const QueuedWork& work, const Range& range = {});

    /// For a new owner, to whom the failure of earlier work is nothing.
    void disown_contents();

    /// Waits for the queued work and forgets it. Returns the ranges whose writers failed.
    std::vector<Range> drain();

private:
    struct Touch {
        Range range;
        QueuedWork work;
    };

    static constexpr std::size_t few_touches = 8;

    void prune();

    std::shared_ptr<void> owner_;  // Declared first, so that it outlives `memory_`.
    std::unique_ptr<hal::Memory> memory_;
    Shape shape_;
    std::vector<Touch> writers_;
    std::vector<Touch> readers_;
    std::size_t prune_at_ = few_touches;
};

/// Waits for the hazards that `device` cannot wait for by itself, and returns the rest.
/// A null device is the host, which waits for all. Raises the error of one that supplies contents.
Fences await_foreign(Hazards&& hazards, const Device* device);

}  // namespace polyglaze::runtime
