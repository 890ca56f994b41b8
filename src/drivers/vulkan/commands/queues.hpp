#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "drivers/vulkan/commands/housekeeper.hpp"
#include "drivers/vulkan/commands/queue.hpp"
#include "drivers/vulkan/memory/image.hpp"
#include "hal/command.hpp"

// The queues of one device, under one lock.

namespace polyglaze::vulkan {

/// The parts of a GPU that can work at the same time. They share a queue if there are too few.
enum class Engine { kernels, uploads, downloads };

/// Work that goes into a command buffer of the application's. Its lists hold what must be put right
/// if that buffer is never submitted.
struct Recording {
    struct Upload {
        BufferPtr to;
        BufferPtr from;
        hal::RowCopy rows;
    };

    struct EarlierLayout {
        ImagePtr image;
        VkImageLayout layout;
    };

    bool has_ended = false;
    std::vector<Upload> uploads;
    std::vector<EarlierLayout> layouts;
};

/// Safe from any thread. Commands are added through an `Encoder`.
class Queues : public std::enable_shared_from_this<Queues> {
public:
    explicit Queues(const AllocatorPtr& allocator);

    /// Waits for all work, and frees what it kept. Afterward only fences may use this object.
    void close();

    /// Frees what ended work has kept. On queues of our own it first waits for all work. Returns
    /// whether there was any.
    bool reclaim_memory();

    // For fences.

    /// Returns whether the command has ended. Raises `device_lost` if it never will.
    bool wait_for(const Position& command, base::Clock::time_point deadline);
    bool has_ended(const Position& command);

    // For `hal::LentQueue`.

    bool may_be_held_up();
    void finish_checks();

    // For the application. All of these concern the queue for kernels.

    /// Makes all later work wait for a semaphore, or has one signaled after all earlier work.
    void submit_semaphores(const SemaphoreValue& wait, const SemaphoreValue& signal);

    /// Until `end_recording`, commands go into this buffer. None may follow until
    /// `finish_recording`, since they would overtake the recorded ones.
    void begin_recording(VkCommandBuffer commands);
    void end_recording();
    void finish_recording(bool was_submitted);

    void set_layouts(Image& image, std::uint32_t layout, std::uint32_t final_layout);

private:
    friend class Encoder;
    using Chore = Housekeeper::Chore;

    Queue& queue_for(Engine engine);
    void require_no_recording() const;
    void report_failed_check();
    Chore do_chore(Chore chore) noexcept;

    ContextPtr context_;
    std::mutex mutex_;
    std::shared_mutex waiters_;  // Keeps the semaphores from being destroyed during a wait.
    bool is_closed_ = false;
    std::deque<Queue> queues_;
    std::optional<Staging> staging_;
    std::optional<Staging> uniforms_;
    std::optional<Recording> recording_;
    // The application may hold up batches until this one has ended.
    std::uint64_t last_held_batch_ = 0;
    base::Clock::time_point last_deferral_;  // When a batch was last left open.

    // The application's queue gets each command at once, and so has none.
    std::optional<Housekeeper> housekeeper_;
};

}  // namespace polyglaze::vulkan
