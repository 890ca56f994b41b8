#include "drivers/opencl/queues.hpp"

#include "base/fail.hpp"
#include "drivers/opencl/describe.hpp"

namespace polyglaze::opencl {
namespace {

/// A flush costs a fifth of a launch, so the launches within this period share one.
constexpr std::chrono::microseconds flush_period(200);

bool is_out_of_order(const Queue& queue) {
    const auto properties = query<cl_command_queue_properties>(queue->clGetCommandQueueInfo,
                                                               queue.get(), CL_QUEUE_PROPERTIES);
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

}  // namespace

Queues::Queues(const Context& context, cl_device_id device, const Queue& external)
    : is_external_(external.get() != nullptr),
      needs_barriers_(is_external_ && is_out_of_order(external)),
      checks_each_command_(may_drop_commands(device)) {
    const auto make_queue = [&](cl_command_queue_properties properties) {
        return create<Queue>("clCreateCommandQueue", context->clCreateCommandQueue, context.get(),
                             device, properties);
    };
    // A CPU has no engines that could overlap, so one mutex for all its queues costs it nothing.
    const bool is_cpu = kind_of(device) == DeviceKind::cpu;
    const auto common_mutex = std::make_shared<std::mutex>();
    const auto clock = std::make_shared<DeviceClock>();
    const QueueWaiter waiter(device);
    const auto timeline_of = [&](const Queue& queue) {
        return std::make_shared<Timeline>(
            queue, waiter, is_cpu ? common_mutex : std::make_shared<std::mutex>(), clock);
    };
    if (is_external_) {
        timed_.fill(timeline_of(external));
    } else {
        std::ranges::generate(timed_,
                              [&] { return timeline_of(make_queue(CL_QUEUE_PROFILING_ENABLE)); });
    }
    if (is_external_ || is_cpu) {
        untimed_ = timed_;
    } else {
        std::ranges::generate(untimed_, [&] { return timeline_of(make_queue(0)); });
    }
    mappings_ = std::make_shared<Timeline>(make_queue(0), waiter,
                                           is_cpu ? std::make_shared<std::mutex>() : nullptr);
    make_loss_detector(context);
}

void Queues::make_loss_detector(const Context& context) {
    std::vector<TimelinePtr> all(timed_.begin(), timed_.end());
    if (untimed_ != timed_) {
        all.insert(all.end(), untimed_.begin(), untimed_.end());
    }
    loss_detector_ = std::make_shared<LossDetector>(context, mappings_, all);
    for (const TimelinePtr& timeline : all) {
        timeline->loss_detector = loss_detector_;
    }
    if (is_external_) {
        loss_detector_->note_foreign_work();
    }
}

const Queue& Queues::share_kernel_queue() {
    constexpr auto kernels = static_cast<std::size_t>(Engine::kernels);
    loss_detector_->note_foreign_work();
    if (!is_shared_.exchange(true) && untimed_ != timed_) {
        untimed_[kernels]->finish();
    }
    return timed_[kernels]->queue;
}

/// A fence without an event holds its queue, which must not keep the application's queue alive.
bool Queues::needs_event(hal::ReplayHints hints) const {
    return hints.awaited || hints.timed || is_external_ || checks_each_command_ ||
           base::trace().recording();
}

const Queues::TimelinePtr& Queues::timeline_for(Route route) const {
    const bool is_timed = route.timed || is_shared_ || base::trace().recording();
    return (is_timed ? timed_ : untimed_).at(static_cast<std::size_t>(route.engine));
}

void Queues::keep_order(const Queue& queue) const {
    if (needs_barriers_) {
        check(queue->clEnqueueBarrierWithWaitList(queue.get(), 0, nullptr, nullptr), "a barrier");
    }
}

hal::FencePtr Queues::fence_and_flush(CommandEvents events, const TimelinePtr& timeline,
                                      hal::After after, base::Clock::time_point queued) {
    const Queue& queue = timeline->queue;
    // Another queue may wait for the event, and only a flush is sure to start its command.
    const bool flushes = events.last.get() != nullptr || queued - last_flush_.load() > flush_period;
    auto fence = hal::make_fence<Fence>(std::move(events), timeline, after, queued);
    try {
        keep_order(queue);
        if (flushes) {
            last_flush_ = queued;
            check(queue->clFlush(queue.get()), "clFlush");
        }
    } catch (const StatusError& error) {
        // The work is in the queue and may yet run. After `out_of_memory` it would be issued again.
        base::fail(ErrorCode::device_failed, "{}", error.what());
    }
    return fence;
}

}  // namespace polyglaze::opencl
