#include "drivers/opencl/queues.hpp"

#include "drivers/opencl/describe.hpp"

namespace polyglaze::opencl {
namespace {

/// A flush costs a fifth of a launch, so a burst of launches shares one.
constexpr std::chrono::microseconds flush_period(200);

bool is_out_of_order(const Queue& queue) {
    const auto properties = query<cl_command_queue_properties>(queue->clGetCommandQueueInfo,
                                                               queue.get(), CL_QUEUE_PROPERTIES);
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

}  // namespace

Queues::Queues(const Context& context, cl_device_id device, const Queue& lent)
    : is_lent_(lent.get() != nullptr), needs_barriers_(is_lent_ && is_out_of_order(lent)) {
    const auto make_queue = [&](cl_command_queue_properties properties) {
        return create<Queue>("clCreateCommandQueue", context->clCreateCommandQueue, context.get(),
                             device, properties);
    };
    // A CPU has no engines whose calls could overlap, so it loses nothing by taking turns.
    const bool is_cpu = kind_of(device) == DeviceKind::cpu;
    const auto common = std::make_shared<std::mutex>();
    const auto clock = std::make_shared<ClockLink>();
    const Finisher finisher(device);
    const auto timeline_of = [&](const Queue& queue) {
        return std::make_shared<Timeline>(queue, finisher,
                                          is_cpu ? common : std::make_shared<std::mutex>(), clock);
    };
    if (is_lent_) {
        timed_.fill(timeline_of(lent));
    } else {
        std::ranges::generate(timed_,
                              [&] { return timeline_of(make_queue(CL_QUEUE_PROFILING_ENABLE)); });
    }
    if (is_lent_ || is_cpu) {
        plain_ = timed_;
    } else {
        std::ranges::generate(plain_, [&] { return timeline_of(make_queue(0)); });
    }
    mappings_ = std::make_shared<Timeline>(make_queue(0), finisher,
                                           is_cpu ? std::make_shared<std::mutex>() : nullptr);
}

const Queue& Queues::lend() {
    constexpr auto kernels = static_cast<std::size_t>(Engine::kernels);
    if (!has_lent_.exchange(true) && plain_ != timed_) {
        plain_[kernels]->finish();
    }
    return timed_[kernels]->queue;
}

const Queues::TimelinePtr& Queues::timeline_for(Route route) const {
    const bool keeps_times = route.timed || has_lent_ || base::trace().recording();
    return (keeps_times ? timed_ : plain_).at(static_cast<std::size_t>(route.engine));
}

/// Makes the application's out-of-order queue an in-order one around our commands.
void Queues::keep_order(const Queue& queue) const {
    if (needs_barriers_) {
        check(queue->clEnqueueBarrierWithWaitList(queue.get(), 0, nullptr, nullptr), "a barrier");
    }
}

hal::FencePtr Queues::conclude(Event event, const TimelinePtr& timeline,
                               base::Clock::time_point queued) {
    const Queue& queue = timeline->queue;
    // Another queue may wait for an event, whose command only a flush is sure to start.
    const bool flushes = event.get() != nullptr || queued - flushed_.load() > flush_period;
    auto fence = std::make_shared<Fence>(std::move(event), timeline, queued);
    keep_order(queue);
    if (flushes) {
        flushed_ = queued;
        check(queue->clFlush(queue.get()), "clFlush");
    }
    return fence;
}

}  // namespace polyglaze::opencl
