#include "drivers/opencl/command_list.hpp"

#include <utility>

#include "base/fail.hpp"
#include "drivers/opencl/program.hpp"
#include "drivers/opencl/transfers.hpp"

namespace polyglaze::opencl {
namespace {

/// Enqueues one command of any kind.
struct EnqueueCommand {
    Enqueueing how;

    Event operator()(const hal::Launch& launch) const {
        return static_cast<Program&>(*launch.program)
            .enqueue(how.queue, launch.arguments, launch.grid, how.waits, how.with_event);
    }

    Event operator()(const hal::Draw& /*draw*/) const {
        base::fail(ErrorCode::unsupported, "the device cannot draw");
    }

    Event operator()(const hal::Upload& upload) const { return enqueue(how, upload); }
    Event operator()(const hal::Download& download) const { return enqueue(how, download); }
    Event operator()(const hal::Copy& copy) const { return enqueue(how, copy); }
};

}  // namespace

CommandList::CommandList(Device& device, std::vector<hal::Command> commands)
    : hal::CommandList(device, std::move(commands)), queues_(device.queues()) {}

hal::FencePtr CommandList::replay(hal::After after, hal::ReplayHints hints) {
    const bool is_timed = hints.timed || base::trace().recording();
    const bool wants_event = queues_.needs_event(hints);
    return queues_.issue({Engine::kernels, is_timed}, after,
                         [&](const Queue& queue, const WaitList& waits) {
                             return enqueue_all(queue, waits, wants_event, is_timed);
                         });
}

CommandEvents CommandList::enqueue_all(const Queue& queue, const WaitList& waits, bool wants_event,
                                       bool is_timed) const {
    const std::span<const hal::Command> all = commands();
    const WaitList no_waits;
    CommandEvents events;
    std::size_t index = 0;
    try {
        for (; index < all.size(); ++index) {
            const bool is_first = index == 0;
            const bool is_last = index + 1 == all.size();
            const bool with_event = is_last ? wants_event : is_first && is_timed;
            if (!is_first) {
                queues_.keep_order(queue);
            }
            const EnqueueCommand enqueue_one{{queue, is_first ? waits : no_waits, with_event}};
            (is_first && !is_last ? events.first : events.last) =
                std::visit(enqueue_one, all[index]);
        }
    } catch (const Error&) {
        // The caller gets no fence, and may free the memory that the earlier commands use.
        if (index > 0) {
            queues_.finish(queue);
        }
        throw;
    }
    return events;
}

}  // namespace polyglaze::opencl
