#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "os/fork_guard.hpp"
#include "runtime/placement/ready_queue.hpp"
#include "runtime/scheduling/task.hpp"

// The scheduler, through which all work on buffers goes.

namespace polyglaze::runtime {

class Scheduler;

/// Gives the calling thread a buffer's bytes for as long as it lives. Tasks that conflict with the
/// access wait until then, so its holder must not wait for them.
class HostAccess {
public:
    /// Blocks until earlier work has ended and the bytes are on the host.
    HostAccess(Scheduler& scheduler, Access access);
    ~HostAccess();

    HostAccess(const HostAccess&) = delete;
    HostAccess& operator=(const HostAccess&) = delete;

    /// The bytes of the access's range.
    std::span<std::byte> bytes() const { return bytes_; }

private:
    Scheduler& scheduler_;
    JobPtr job_;
    std::span<std::byte> bytes_;
};

/// Runs tasks asynchronously, with the same result as running them in the order of submission.
/// Safe from any thread.
///
/// To *issue* a task is to run it on the host, or to put its work in a device's queue. A task is
/// issued once the earlier tasks that it conflicts with have been; their fences then keep the order
/// on the device. So the submitting thread queues a chain of kernels itself, with no hand-over and
/// no waiting. Workers take only what blocks: host tasks, moves between devices, and tasks that a
/// device group has placed. If a task involves a device that needs the caller's thread, the
/// submitting thread waits until the task is ready, and issues it.
class Scheduler {
public:
    /// The devices' measured throughput is remembered in `disk`.
    explicit Scheduler(std::size_t host_threads, base::BlobStore disk = {{}, 0})
        : throughput_(std::move(disk)), workers_(host_threads) {}

    /// Makes a `DeviceGroup`, and returns once one of its devices is prepared. `kind` identifies
    /// the work in the `ThroughputModel`.
    DeviceGroupPtr make_device_group(const Candidates& candidates, const base::Digest& kind,
                                     DeviceGroup::Prepare prepare,
                                     const DeviceGroup::WaitOptions& options = {});

    ThroughputModel& throughput() { return throughput_; }

    /// Never raises the task's errors: they go to the event, and poison what the task writes. In a
    /// forked child it raises `unsupported` if the task needs what only the parent has.
    Event submit(Task task, std::vector<Access> accesses);

    /// Like `submit`, but if the task fails within this call, raises the error and poisons nothing.
    /// So the task must not fail while work that it has queued is still running.
    Event submit_or_raise(Task task, std::vector<Access> accesses);

    /// Like `submit_or_raise`, but waits until the task is ready and always issues it within this
    /// call, so `run` may refer to the caller's state. The scheduler allocates nothing on the heap
    /// for a task that is ready at once and whose buffers are already on its device.
    Event issue_now(Task task, Accesses accesses);

    /// Returns an event that ends when all of `events` have.
    Event join(Predecessors events);

    /// Returns an event that ends when all the work that has been submitted for the buffer has.
    Event end_of_work_on(const BufferPtr& buffer);

    /// Calls `action`, which must not throw, on a worker thread once the event has ended. `queue`
    /// is any address: the call may be held up by earlier events of the same queue, but by no
    /// others. Raises `out_of_memory` if no thread can be started.
    void when_ended(const void* queue, Event event, std::function<void()> action);

    /// Calls `Buffer::detach` once the tasks that use the buffer have been issued.
    void detach(const BufferPtr& buffer, const std::exception_ptr& why);

    /// Waits until every task that can be issued has been, but not past `deadline`.
    void drain(base::Clock::time_point deadline) { workers_.wait_until_idle(deadline); }

    /// How many host tasks can run at once for each device.
    std::size_t host_threads() const { return workers_.threads_per_group(); }

private:
    friend class HostAccess;

    using Jobs = base::SmallVector<JobPtr, 2>;

    // Ordering and routing, in scheduler.cpp.
    Event submit_job(const JobPtr& job, bool raises, bool on_this_thread);
    bool link_dependencies(const JobPtr& job);
    void wait_until_ready(const JobPtr& job);
    void dispatch(Jobs ready);
    bool route(const JobPtr& job, Jobs& failed);
    bool post(Job& job, std::function<void()> work);
    bool place_by_fast_path(const JobPtr& job);
    void start_placed(std::vector<ReadyQueue::Placed> placed, Jobs& failed);
    void run_placed(ReadyQueue::Placed placed);
    Jobs publish_outcome(Job& job);
    static void require_no_orphans(const Job& job);
    static void claim(const JobPtr& job, const Access& access);
    static bool may_block(const Job& job);
    static bool must_run_on_callers_thread(const Job& job);

    // Issuing a ready job, in execution.cpp.
    Jobs execute(const JobPtr& job);
    Jobs retire(const JobPtr& job, QueuedWork work, std::exception_ptr error);
    static void protect_buffers(Job& job);
    static Resources acquire(const Job& job);
    static QueuedWork issue(Job& job);
    static void end_with_predecessors(Job& job);
    static std::span<const QueuedWork> work_of(const Event& issued);

    std::mutex mutex_;
    ThroughputModel throughput_;
    ReadyQueue ready_queue_;
    WorkerPool workers_;
    os::ForkGuard fork_guard_{&mutex_};
};

}  // namespace polyglaze::runtime
