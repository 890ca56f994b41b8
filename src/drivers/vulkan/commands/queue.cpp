#include "drivers/vulkan/commands/queue.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>
#include <thread>

#include "base/fail.hpp"

namespace polyglaze::vulkan {
namespace {

/// Waking a thread can take longer than a kernel, so a wait for a card first polls for this long.
constexpr std::chrono::milliseconds polling_time(2);

Owned<VkCommandPool> make_command_pool(const ContextPtr& context, std::uint32_t family) {
    const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                       .queueFamilyIndex = family};
    return POLYGLAZE_VULKAN_CREATE(context, CommandPool, info);
}

Owned<VkSemaphore> make_timeline(const ContextPtr& context) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    return POLYGLAZE_VULKAN_CREATE(context, Semaphore, info);
}

void copy_to_host(const Readback& readback) {
    for (std::uint64_t row = 0; row < readback.rows; ++row) {
        std::memcpy(readback.to + row * readback.pitch,
                    readback.from.address() + row * readback.row_bytes, readback.row_bytes);
    }
}

/// Calls a function that waits for work, or asks whether it has ended. If the host is out of memory
/// for that, the work still goes on, and nothing that it uses may be freed. So the call is
/// repeated, and if it keeps failing the device counts as lost.
template <class Call>
void ask_about_work(Context& context, std::string_view name, const Call& call) {
    constexpr int most_repeats = 100;
    VkResult result = call();
    for (int repeat = 0;
         repeat < most_repeats && result < VK_SUCCESS && result != VK_ERROR_DEVICE_LOST; ++repeat) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        result = call();
    }
    context.check(result < VK_SUCCESS ? VK_ERROR_DEVICE_LOST : result, name);
}

/// Holds the lock of a queue, if it is the first: the application may use that one too.
class QueueLock {
public:
    QueueLock(const Context& context, std::size_t index)
        : handles_(index == 0 ? &context.handles() : nullptr) {
        if (handles_ != nullptr && handles_->lock_queue) {
            handles_->lock_queue();
        }
    }

    ~QueueLock() {
        if (handles_ != nullptr && handles_->unlock_queue) {
            handles_->unlock_queue();
        }
    }

    QueueLock(const QueueLock&) = delete;
    QueueLock& operator=(const QueueLock&) = delete;

private:
    const VulkanHandles* handles_;
};

}  // namespace

Queue::Queue(ContextPtr context, std::size_t index)
    : context_(std::move(context)),
      index_(index),
      pool_(make_command_pool(context_, context_->queues()[index].family)),
      timeline_(make_timeline(context_)),
      timers_(context_, context_->queues()[index].family) {}

/// Makes several, since how many a loop of commands has in flight varies with timing. The queue
/// could otherwise grow long after the loop seemed warm.
void Queue::add_idle_batches() {
    std::array<VkCommandBuffer, 8> buffers{};
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_.get(),
                                           .commandBufferCount = buffers.size()};
    context_->check(
        context_->vk().AllocateCommandBuffers(context_->device(), &info, buffers.data()),
        "vkAllocateCommandBuffers");
    for (VkCommandBuffer commands : buffers) {
        Batch& made = idle_.emplace_back();
        made.own_commands = commands;
        made.kept.reserve(Batch::full + 64);
        made.readbacks.reserve(4);
    }
}

/// Returns an idle batch with the next number, and leaves it first in `idle_`.
Batch& Queue::next_batch() {
    retire_ended();
    if (idle_.empty()) {
        add_idle_batches();
    }
    idle_.front().number = submitted_ + 1;
    return idle_.front();
}

Batch& Queue::batch() {
    if (open_.empty()) {
        VkCommandBuffer commands = next_batch().own_commands;
        const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        context_->check(context_->vk().BeginCommandBuffer(commands, &info), "vkBeginCommandBuffer");
        start_batch(commands);
    }
    follow_ended_work();
    return open_.front();
}

/// On a CPU, records a barrier after work that has ended, so that older validation layers can check
/// across submits: they do not count the host's wait for a timeline semaphore. Vulkan does not need
/// that barrier, so a GPU, on which it would take time, gets none.
void Queue::follow_ended_work() {
    if (retired_ > batches_before_barrier_ && !context_->is_lent() &&
        context_->physical().properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        barrier();
    }
}

void Queue::begin_batch_in(VkCommandBuffer commands) {
    submit();
    next_batch();
    start_batch(commands);
}

void Queue::start_batch(VkCommandBuffer commands) {
    open_.splice(open_.end(), idle_, idle_.begin());
    open_.front().commands = commands;
    if (context_->is_lent()) {
        full_barrier();
    }
}

void Queue::follow(const Position& earlier) {
    Queue& other = *earlier.queue;
    if (earlier.batch <= other.retired_) {
        return;
    }
    if (&other == this) {
        if (earlier.command > commands_before_barrier_) {
            barrier();
        }
        return;
    }
    std::uint64_t& awaited = awaited_batches_.at(other.index_);
    if (earlier.batch <= awaited) {
        return;
    }
    if (earlier.batch > other.submitted_) {
        other.submit();
    }
    // A wait holds up its whole batch, so the commands that need not wait go ahead.
    if (commands_ > commands_submitted_) {
        submit();
    }
    batch().awaited.push_back(earlier);
    awaited = earlier.batch;
}

void Queue::record_barrier(VkPipelineStageFlags stages) {
    batches_before_barrier_ = submitted_;
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_MEMORY_WRITE_BIT,
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    context_->vk().CmdPipelineBarrier(batch().commands, stages, stages, 0, 1, &barrier, 0, nullptr,
                                      0, nullptr);
    commands_before_barrier_ = commands_;
}

void Queue::barrier() {
    constexpr VkPipelineStageFlags transfers = VK_PIPELINE_STAGE_TRANSFER_BIT;
    record_barrier(index_ == 0 ? transfers | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT : transfers);
}

void Queue::full_barrier() {
    record_barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

VkResult Queue::submit_to_queue(VkCommandBuffer commands, Semaphores waits,
                                const SemaphoreValue& signal) {
    base::SmallVector<VkSemaphore, 8> semaphores;
    base::SmallVector<std::uint64_t, 8> values;
    for (const SemaphoreValue& wait : waits) {
        semaphores.push_back(wait.semaphore);
        values.push_back(wait.value);
    }
    const base::SmallVector<VkPipelineStageFlags, 8> stages(waits.size(),
                                                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    const auto wait_count = static_cast<std::uint32_t>(waits.size());
    const std::uint32_t signal_count = signal.semaphore == VK_NULL_HANDLE ? 0 : 1;
    const VkTimelineSemaphoreSubmitInfo timeline{
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .waitSemaphoreValueCount = wait_count,
        .pWaitSemaphoreValues = values.data(),
        .signalSemaphoreValueCount = signal_count,
        .pSignalSemaphoreValues = &signal.value};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &timeline,
                            .waitSemaphoreCount = wait_count,
                            .pWaitSemaphores = semaphores.data(),
                            .pWaitDstStageMask = stages.data(),
                            .commandBufferCount = commands == nullptr ? 0U : 1U,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = signal_count,
                            .pSignalSemaphores = &signal.semaphore};
    const QueueLock lock(*context_, index_);
    return context_->vk().QueueSubmit(context_->queues()[index_].handle, 1, &info, VK_NULL_HANDLE);
}

void Queue::submit() {
    if (open_.empty()) {
        return;
    }
    context_->require_not_lost();
    const Batch& batch = open_.front();
    const bool is_ours = batch.commands == batch.own_commands;
    base::SmallVector<SemaphoreValue, 8> waits;
    for (const Position& earlier : batch.awaited) {
        waits.push_back({earlier.queue->timeline_.get(), earlier.batch});
    }
    try {
        if (is_ours) {
            if (context_->is_lent()) {
                full_barrier();
            }
            check(context_->vk().EndCommandBuffer(batch.commands), "vkEndCommandBuffer");
        }
        check(submit_to_queue(is_ours ? batch.commands : nullptr, waits,
                              {timeline_.get(), batch.number}),
              "vkQueueSubmit");
    } catch (const Error& error) {
        context_->note_loss();
        base::fail(ErrorCode::device_lost, "{}", error.what());
    }
    submitted_ = batch.number;
    commands_submitted_ = commands_;
    last_submit_ = base::Clock::now();
    running_.splice(running_.end(), open_);
}

void Queue::submit_semaphores(const SemaphoreValue& wait, const SemaphoreValue& signal) {
    submit();
    const Semaphores waits(&wait, wait.semaphore == VK_NULL_HANDLE ? 0 : 1);
    context_->check(submit_to_queue(nullptr, waits, signal), "vkQueueSubmit");
}

void Queue::wait_for(std::uint64_t batch, base::Clock::time_point deadline) const {
    if (context_->physical().properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) {
        const auto end = std::min(deadline, base::Clock::now() + polling_time);
        while (base::Clock::now() < end) {
            if (last_ended() >= batch) {
                return;
            }
        }
    }
    std::uint64_t timeout = std::numeric_limits<std::uint64_t>::max();
    if (deadline != base::Clock::time_point::max()) {
        const std::chrono::nanoseconds left = deadline - base::Clock::now();
        timeout = std::max<std::int64_t>(left.count(), 0);
    }
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &timeline_.get(),
                                   .pValues = &batch};
    ask_about_work(*context_, "vkWaitSemaphores", [&] {
        return context_->vk().WaitSemaphores(context_->device(), &info, timeout);
    });
}

std::uint64_t Queue::last_ended() const {
    std::uint64_t ended = 0;
    ask_about_work(*context_, "vkGetSemaphoreCounterValue", [&] {
        return context_->vk().GetSemaphoreCounterValue(context_->device(), timeline_.get(), &ended);
    });
    return ended;
}

std::uint64_t Queue::next_to_wait_for(std::uint64_t last) const {
    const auto next = std::ranges::find_if(running_, [&](const Batch& batch) {
        return batch.number >= last || !batch.readbacks.empty();
    });
    return next == running_.end() ? submitted_.load() : next->number;
}

void Queue::retire_ended() {
    if (running_.empty()) {
        return;
    }
    const std::uint64_t ended = last_ended();
    // Some drivers tell of a loss only by setting each semaphore to its highest value.
    context_->check(ended > submitted_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS, "queued work");
    // After a loss, callers have been told of failures and may have freed the memory of readbacks.
    context_->require_not_lost();
    retire_up_to(ended);
}

/// The batches that one has waited for are retired before it, so that the host's copies keep the
/// order of the commands.
void Queue::retire_up_to(std::uint64_t last) {
    while (retired_ < last) {
        Batch& batch = running_.front();
        for (const Position& earlier : batch.awaited) {
            earlier.queue->retire_up_to(earlier.batch);
        }
        std::ranges::for_each(batch.readbacks, copy_to_host);
        checks_.make(batch.number);
        for (Timer& timer : batch.timers) {
            timers_.read(std::move(timer));
        }
        batch.awaited.clear();
        batch.kept.clear();
        batch.readbacks.clear();
        batch.timers.clear();
        batch.descriptors.reset(*context_);
        batch.last_fence.reset();
        retired_ = batch.number;
        idle_.splice(idle_.begin(), running_, running_.begin());
    }
}

void Queue::release_other_queues() {
    if (std::ranges::max(awaited_batches_) == 0) {
        return;
    }
    const QueueLock lock(*context_, index_);
    ask_about_work(*context_, "vkQueueWaitIdle",
                   [&] { return context_->vk().QueueWaitIdle(context_->queues()[index_].handle); });
}

void Queue::drop_batches() {
    pool_ = {};  // Frees the command buffers before what they refer to.
    checks_.drop_from(0);
    idle_.clear();
    open_.clear();
    running_.clear();
}

}  // namespace polyglaze::vulkan
