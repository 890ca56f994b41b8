#include "drivers/cuda/streams.hpp"

#include <algorithm>
#include <ranges>

#include "base/fail.hpp"

namespace polyglaze::cuda {
namespace {

/// Whether the work overwrites memory whose address the application has had.
bool reuses_exposed_memory(std::span<const Operands::Use> uses) {
    bool was_exposed = false;
    for (const auto& [memory, is_written] : uses) {
        was_exposed |= is_written && memory->take_exposure();
    }
    return was_exposed;
}

}  // namespace

hal::FencePtr Streams::empty_fence() const {
    return hal::make_fence<Fence>(resources_, nullptr, WorkEvents(), base::Clock::now());
}

/// Whether the work needs no events and no other stream.
bool Streams::needs_only_a_launch(const Work& work) const {
    const auto is_implied = [&](const hal::FencePtr& earlier) {
        const auto& fence = static_cast<const Fence&>(*earlier);
        return fence.is_on(&resources_->kernels) || fence.is_known_complete();
    };
    const auto is_exposed = [](const Operands::Use& use) { return use.memory->is_exposed(); };
    return work.application_streams.empty() && !work.hints.awaited && !work.hints.timed &&
           !base::trace().recording() && std::ranges::all_of(work.after, is_implied) &&
           std::ranges::none_of(work.uses, is_exposed);
}

hal::FencePtr Streams::launch(const Work& work, const KernelLaunch& kernel) {
    if (!needs_only_a_launch(work)) {
        return issue(work, [&](StreamHandle stream) { kernel.enqueue(*context(), stream); });
    }
    Timeline& timeline = resources_->kernels;
    const std::scoped_lock lock(timeline.enqueue_mutex);
    const auto now = base::Clock::now();
    timeline.backlog.launch(kernel, now, timeline.completed == timeline.queued);
    return hal::make_fence<Fence>(resources_, &timeline, WorkEvents(), now);
}

/// All that can run out of memory comes here, so that the work may then be issued again.
Streams::Submission Streams::begin(const Work& work) const {
    Submission submission;
    if (work.application_streams.empty()) {
        submission.timeline = &((*resources_).*work.own_stream);
        submission.stream = submission.timeline->stream.get();
    } else {
        submission.stream = work.application_streams.front();
    }
    const bool is_timed = work.hints.timed || base::trace().recording();
    if (is_timed) {
        submission.events = {resources_->timed_events.take(), resources_->timed_events.take()};
    } else if (work.hints.awaited || submission.timeline == nullptr) {
        submission.events.end = resources_->plain_events.take();
    }

    make_wait(submission.stream, work.after, submission.timeline);
    for (StreamHandle other : work.application_streams | std::views::drop(1)) {
        follow_stream(submission.stream, other);
    }
    if (reuses_exposed_memory(work.uses)) {
        follow_all_streams(submission.stream);
    }

    if (submission.timeline != nullptr) {
        submission.lock = std::unique_lock(submission.timeline->enqueue_mutex);
        submission.timeline->backlog.flush();
    }
    submission.queued = base::Clock::now();
    if (is_timed) {
        record(submission.events.start, submission.stream);
    }
    return submission;
}

hal::FencePtr Streams::end(const Work& work, Submission&& submission) const {
    try {
        if (const Event& event = submission.events.end) {
            record(event, submission.stream);
            for (StreamHandle other : work.application_streams | std::views::drop(1)) {
                make_wait(other, event.get());
            }
        }
    } catch (const Error& error) {
        abandon(submission.stream);
        // The work has run. After `out_of_memory` it would be issued again.
        base::fail(context()->is_lost() ? ErrorCode::device_lost : ErrorCode::device_failed, "{}",
                   error.what());
    }
    return hal::make_fence<Fence>(resources_, submission.timeline, std::move(submission.events),
                                  submission.queued);
}

/// The caller gets no fence, and may free the memory of whatever has been enqueued.
void Streams::abandon(StreamHandle stream) {
    api().cuStreamSynchronize(stream);
}

void Streams::make_wait(StreamHandle stream, hal::After after, const Timeline* timeline) const {
    for (const hal::FencePtr& earlier : after) {
        auto& fence = static_cast<Fence&>(*earlier);
        if (!fence.is_on(timeline) && !fence.is_known_complete()) {
            make_wait(stream, fence.event());
        }
    }
}

void Streams::make_wait(StreamHandle stream, EventHandle event) const {
    context()->check(api().cuStreamWaitEvent(stream, event, 0), "cuStreamWaitEvent");
}

/// Has `stream` wait for what `other` has been given so far.
void Streams::follow_stream(StreamHandle stream, StreamHandle other) const {
    const Event event = resources_->plain_events.take();
    record(event, other);
    make_wait(stream, event.get());
}

/// Has `stream` wait for what all streams have been given so far. With an old driver the host
/// waits.
void Streams::follow_all_streams(StreamHandle stream) const {
    if (api().cuCtxRecordEvent == nullptr) {
        context()->check(api().cuCtxSynchronize(), "cuCtxSynchronize");
        return;
    }
    const Event event = resources_->plain_events.take();
    context()->check(api().cuCtxRecordEvent(context()->handle(), event.get()), "cuCtxRecordEvent");
    make_wait(stream, event.get());
}

void Streams::record(const Event& event, StreamHandle stream) const {
    context()->check(api().cuEventRecord(event.get(), stream), "cuEventRecord");
}

}  // namespace polyglaze::cuda
