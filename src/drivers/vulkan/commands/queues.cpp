#include "drivers/vulkan/commands/queues.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/fail.hpp"
#include "drivers/vulkan/commands/copies.hpp"

namespace polyglaze::vulkan {
namespace {

constexpr base::Clock::time_point forever = base::Clock::time_point::max();

constexpr std::uint64_t staging_chunk_bytes = 2 << 20;
constexpr std::uint64_t uniform_chunk_bytes = 256 << 10;

/// The housekeeper goes on polling for this long, since more launches are likely to come.
constexpr std::chrono::milliseconds burst_polling_time(20);

/// For a caller that goes on to wait, since what was submitted before may still be running.
void submit_or_note_loss(Queue& queue) {
    try {
        queue.submit();
    } catch (const Error&) {
        // The context now counts as lost.
    }
}

}  // namespace

Queues::Queues(const AllocatorPtr& allocator) : context_(allocator->context()) {
    for (std::size_t index = 0; index < context_->queues().size(); ++index) {
        queues_.emplace_back(context_, index);
    }
    staging_.emplace(allocator, Placement::host, staging_chunk_bytes);
    uniforms_.emplace(allocator, Placement::uniforms, uniform_chunk_bytes);
    if (!context_->is_lent()) {
        housekeeper_.emplace([this](Chore chore) { return do_chore(chore); });
    }
}

void Queues::close() {
    housekeeper_.reset();
    const std::scoped_lock no_waiters(waiters_);
    const std::scoped_lock lock(mutex_);
    recording_.reset();
    for (Queue& queue : queues_) {
        submit_or_note_loss(queue);
        try {
            queue.wait_for(queue.submitted(), forever);
            queue.release_other_queues();
            queue.retire_ended();
        } catch (const Error&) {
            // A lost device runs nothing any more.
        }
    }
    is_closed_ = true;
    std::ranges::for_each(queues_, &Queue::drop_batches);
    staging_.reset();
    uniforms_.reset();
    if (context_->is_lent()) {
        context_->destroy_objects();
    }
}

bool Queues::reclaim_memory() {
    bool has_retired = false;
    for (Queue& queue : queues_) {
        const std::uint64_t before = queue.retired();
        // The application's queue may be waiting for this thread.
        wait_for({&queue, queue.submitted()}, context_->is_lent() ? base::Clock::now() : forever);
        has_retired |= queue.retired() > before;
    }
    return has_retired;
}

Queue& Queues::queue_for(Engine engine) {
    return queues_[std::min(static_cast<std::size_t>(engine), queues_.size() - 1)];
}

bool Queues::wait_for(const Position& command, base::Clock::time_point deadline) {
    Queue& queue = *command.queue;
    if (command.batch <= queue.retired()) {
        return true;
    }
    const std::shared_lock waiting(waiters_);
    std::unique_lock lock(mutex_);
    if (command.batch > queue.submitted() && !is_closed_ && !context_->is_lost()) {
        if (recording_) {
            return false;
        }
        submit_or_note_loss(queue);
    }
    // Even after a failure, what was submitted must have ended before its memory is freed.
    while (!is_closed_ && queue.retired() < std::min(command.batch, queue.submitted())) {
        const std::uint64_t next =
            context_->is_lost() ? queue.submitted() : queue.next_to_wait_for(command.batch);
        lock.unlock();
        queue.wait_for(next, deadline);
        lock.lock();
        queue.retire_ended();
        if (queue.retired() < next && base::Clock::now() >= deadline) {
            return false;
        }
    }
    if (command.batch > queue.retired()) {
        base::fail(ErrorCode::device_lost, "the device was lost before the work had ended");
    }
    return true;
}

bool Queues::has_ended(const Position& command) {
    Queue& queue = *command.queue;
    if (command.batch <= queue.retired()) {
        return true;
    }
    if (command.batch > queue.submitted() && !context_->is_lost()) {
        return false;
    }
    try {
        const std::scoped_lock lock(mutex_);
        if (!is_closed_) {
            queue.retire_ended();
        }
        return is_closed_ || context_->is_lost() || command.batch <= queue.retired();
    } catch (const Error&) {
        return context_->is_lost();
    }
}

Queues::Chore Queues::do_chore(Chore chore) noexcept try {
    // It must not make a launch wait for the lock, nor for the lock's owner to be woken.
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
        return chore;
    }
    const base::Clock::time_point now = base::Clock::now();
    const bool expects_launches = now - last_deferral_ < burst_polling_time;
    Chore next = expects_launches ? Chore::submitting : Chore::none;
    for (Queue& queue : queues_) {
        if (now - queue.last_submit() >= submit_period) {
            queue.submit();
        }
        if (!expects_launches) {
            queue.retire_ended();
        }
        if (queue.retired() < queue.submitted()) {
            next = std::max(next, Chore::retiring);
        }
    }
    return next;
} catch (const std::exception&) {
    return Chore::none;  // Whoever waits for the work meets the error again.
}

void Queues::require_no_recording() const {
    if (recording_) {
        base::fail(ErrorCode::invalid_argument,
                   "the device has recorded into a command buffer; submit that and say so, or drop "
                   "the recording");
    }
}

bool Queues::may_be_held_up() {
    if (!context_->is_lent()) {
        return false;
    }
    const std::scoped_lock lock(mutex_);
    Queue& queue = queue_for(Engine::kernels);
    if (queue.retired() < last_held_batch_) {
        queue.retire_ended();
    }
    return recording_ || queue.retired() < last_held_batch_;
}

/// The caller holds the lock.
void Queues::report_failed_check() {
    Queue& queue = queue_for(Engine::kernels);
    if (queue.checks().last_batch() != 0) {
        queue.retire_ended();
    }
    queue.checks().report_failure();
}

void Queues::finish_checks() {
    Queue& queue = queue_for(Engine::kernels);
    std::unique_lock lock(mutex_);
    const Position last{&queue, queue.checks().last_batch()};
    lock.unlock();
    try {
        wait_for(last, forever);
    } catch (const Error&) {
        // The device is lost, and can be closed all the same.
    }
    lock.lock();
    queue.checks().report_failure();
}

void Queues::submit_semaphores(const SemaphoreValue& wait, const SemaphoreValue& signal) {
    const std::scoped_lock lock(mutex_);
    context_->require_not_lost();
    require_no_recording();
    Queue& queue = queue_for(Engine::kernels);
    queue.submit_semaphores(wait, signal);
    if (wait.semaphore != VK_NULL_HANDLE) {
        last_held_batch_ = queue.submitted() + 1;
    }
}

void Queues::begin_recording(VkCommandBuffer commands) {
    const std::scoped_lock lock(mutex_);
    if (!context_->is_lent()) {
        base::fail(ErrorCode::invalid_argument,
                   "only an adopted device can record into a command buffer");
    }
    context_->require_not_lost();
    require_no_recording();
    queue_for(Engine::kernels).begin_batch_in(commands);
    recording_.emplace();
}

void Queues::end_recording() {
    const std::scoped_lock lock(mutex_);
    if (recording_ && !std::exchange(recording_->has_ended, true)) {
        queue_for(Engine::kernels).full_barrier();
    }
}

/// A semaphore that is signaled now tells when the application's buffer has run, since that went to
/// the same queue before.
void Queues::finish_recording(bool was_submitted) {
    const std::scoped_lock lock(mutex_);
    const std::optional<Recording> recording = std::exchange(recording_, std::nullopt);
    if (!recording) {
        return;
    }
    Queue& queue = queue_for(Engine::kernels);
    if (!was_submitted) {
        queue.checks().drop_from(queue.submitted() + 1);
    }
    queue.submit();
    if (was_submitted) {
        last_held_batch_ = queue.submitted();  // The application's submit may wait for a semaphore.
        return;
    }
    for (const auto& [image, layout] : std::views::reverse(recording->layouts)) {
        image->set_layouts(layout, image->final_layout());
    }
    // The runtime takes it that the device has whatever was uploaded, such as a pipeline's tables.
    for (const Recording::Upload& upload : recording->uploads) {
        queue.barrier();
        record_copy(*context_, queue.batch(), upload.to, upload.from, upload.rows);
    }
    queue.submit();
}

void Queues::set_layouts(Image& image, std::uint32_t layout, std::uint32_t final_layout) {
    const std::scoped_lock lock(mutex_);
    image.set_layouts(layout, final_layout);
}

}  // namespace polyglaze::vulkan
