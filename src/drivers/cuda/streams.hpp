#pragma once

#include <mutex>
#include <span>

#include "drivers/cuda/fence.hpp"
#include "drivers/cuda/operands.hpp"
#include "hal/command_list.hpp"
#include "polyglaze/error.hpp"

// The choice of a stream for each piece of work, and the ordering between streams.

namespace polyglaze::cuda {

/// Work on the application's memory goes to the application's stream for that memory. All other
/// work goes to one of our own. Safe from any thread.
class Streams {
public:
    /// What `issue` needs to know about some work.
    struct Work {
        Timeline FenceResources::*own_stream;  ///< Where it goes unless it has another stream.
        std::span<const Operands::Use> uses;
        std::span<const StreamHandle> application_streams;  ///< It goes to the first.
        hal::After after;
        hal::ReplayHints hints;
    };

    explicit Streams(const ContextPtr& context)
        : resources_(std::make_shared<FenceResources>(context)) {}

    const ContextPtr& context() const { return resources_->context; }
    StreamHandle kernel_stream() const { return resources_->kernels.stream.get(); }

    /// Calls `enqueue(stream)` for the chosen stream, and returns the fence of what that enqueues.
    /// The context must be current.
    template <class Enqueue>
    hal::FencePtr issue(const Work& work, const Enqueue& enqueue) {
        Submission submission = begin(work);
        try {
            enqueue(submission.stream);
        } catch (const Error&) {
            abandon(submission.stream);
            throw;
        }
        return end(work, std::move(submission));
    }

    /// As `issue`, for one kernel, which may go through the backlog of our stream.
    hal::FencePtr launch(const Work& work, const KernelLaunch& kernel);

    /// Returns a fence that has ended already.
    hal::FencePtr empty_fence() const;

    /// Has work that is queued in `stream` from now on wait for the fences. The context must be
    /// current.
    void make_wait(StreamHandle stream, hal::After after, const Timeline* timeline = nullptr) const;

private:
    struct Submission {
        StreamHandle stream = nullptr;
        Timeline* timeline = nullptr;
        std::unique_lock<std::mutex> lock;
        WorkEvents events;
        base::Clock::time_point queued;
    };

    bool needs_only_a_launch(const Work& work) const;
    Submission begin(const Work& work) const;
    hal::FencePtr end(const Work& work, Submission&& submission) const;
    static void abandon(StreamHandle stream);
    void make_wait(StreamHandle stream, EventHandle event) const;
    void follow_stream(StreamHandle stream, StreamHandle other) const;
    void follow_all_streams(StreamHandle stream) const;
    void record(const Event& event, StreamHandle stream) const;

    std::shared_ptr<FenceResources> resources_;
};

}  // namespace polyglaze::cuda
