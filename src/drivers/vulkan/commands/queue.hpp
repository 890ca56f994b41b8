#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "base/small_vector.hpp"
#include "drivers/vulkan/commands/checks.hpp"
#include "drivers/vulkan/commands/descriptor_pools.hpp"
#include "drivers/vulkan/commands/timers.hpp"
#include "drivers/vulkan/memory/staging.hpp"
#include "hal/fence.hpp"

// One `VkQueue`. Commands are gathered in batches, each of which is one command buffer and one
// submit. A timeline semaphore counts the batches that have ended.

namespace polyglaze::vulkan {

class Queue;

/// A command, by its number on its queue and that of its batch. Both count from 1.
struct Position {
    Queue* queue = nullptr;
    std::uint64_t batch = 0;
    std::uint64_t command = 0;
};

/// A binary semaphore ignores the value.
struct SemaphoreValue {
    VkSemaphore semaphore = VK_NULL_HANDLE;
    std::uint64_t value = 0;
};

/// Rows that a download has put into staging memory, and that the host must copy from there.
struct Readback {
    Staging::Slice from;
    std::byte* to = nullptr;
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 0;
    std::uint64_t pitch = 0;  ///< Of `to`.
};

struct Batch {
    /// A batch is submitted when it holds so many objects, so that `kept` need not grow.
    static constexpr std::size_t full = 192;

    VkCommandBuffer own_commands = nullptr;
    VkCommandBuffer commands = nullptr;  ///< Its own, or the application's.
    std::uint64_t number = 0;
    base::SmallVector<Position, 2> awaited;         ///< On other queues.
    std::vector<std::shared_ptr<const void>> kept;  ///< What its commands use.
    std::vector<Readback> readbacks;
    std::vector<Timer> timers;
    DescriptorPools descriptors;

    /// The exit of the process waits only for fences that are alive.
    hal::FencePtr last_fence;
};

/// The lock of the device's `Queues` guards all but the functions that say otherwise.
class Queue {
public:
    /// `index` is into the context's queues.
    Queue(ContextPtr context, std::size_t index);

    /// Returns the batch that takes commands now, and begins one if there is none.
    Batch& batch();
    bool has_open_batch() const { return !open_.empty(); }

    /// Begins a batch in the application's command buffer. `submit` then only marks its end.
    void begin_batch_in(VkCommandBuffer commands);

    /// Counts the commands that were just recorded as one, and returns its position.
    Position end_command() { return {this, batch().number, ++commands_}; }

    /// Makes the next commands follow an earlier one, by a barrier or a semaphore if need be.
    void follow(const Position& earlier);

    /// Orders all earlier commands of ours before all later ones.
    void barrier();

    /// The same for the application's commands on this queue too.
    void full_barrier();

    /// Submits the open batch, if there is one. A failure counts as a loss of the device, since
    /// fences of the batch may have been given out.
    void submit();

    /// Submits a wait for one of the application's semaphores, or a signal. Either may be null.
    void submit_semaphores(const SemaphoreValue& wait, const SemaphoreValue& signal);

    /// Completes the host's part of the batches that have ended, and frees what they kept.
    void retire_ended();

    /// Waits until the driver has let go of the semaphores of other queues. Mesa's thread still
    /// uses those after it has signaled the end of the batch that waited for them.
    void release_other_queues();

    /// Frees what all batches keep. The device must no longer run them.
    void drop_batches();

    /// The next batch, up to `last`, whose end the host should act on.
    std::uint64_t next_to_wait_for(std::uint64_t last) const;

    Checks& checks() { return checks_; }
    Timers& timers() { return timers_; }
    base::Clock::time_point last_submit() const { return last_submit_; }

    // These need no lock.

    std::uint64_t submitted() const { return submitted_; }
    std::uint64_t retired() const { return retired_; }

    /// Blocks until a batch that was submitted has ended, but not past the deadline.
    void wait_for(std::uint64_t batch, base::Clock::time_point deadline) const;

private:
    using Semaphores = std::span<const SemaphoreValue>;

    void add_idle_batches();
    Batch& next_batch();
    void start_batch(VkCommandBuffer commands);
    void follow_ended_work();
    void record_barrier(VkPipelineStageFlags stages);
    VkResult submit_to_queue(VkCommandBuffer commands, Semaphores waits,
                             const SemaphoreValue& signal);
    std::uint64_t last_ended() const;
    void retire_up_to(std::uint64_t last);

    ContextPtr context_;
    std::size_t index_;
    Owned<VkCommandPool> pool_;
    Owned<VkSemaphore> timeline_;
    Timers timers_;
    Checks checks_;

    // Batches move between these lists, which allocates nothing.
    std::list<Batch> idle_;
    std::list<Batch> open_;  // At most one.
    std::list<Batch> running_;

    std::atomic<std::uint64_t> submitted_ = 0;
    std::atomic<std::uint64_t> retired_ = 0;
    std::uint64_t commands_ = 0;
    std::uint64_t commands_submitted_ = 0;
    std::uint64_t commands_before_barrier_ = 0;
    std::uint64_t batches_before_barrier_ = 0;
    std::array<std::uint64_t, 3> awaited_batches_{};  // The latest on each other queue.
    base::Clock::time_point last_submit_;
};

}  // namespace polyglaze::vulkan
