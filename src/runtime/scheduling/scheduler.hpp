#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/placement/ready_queue.hpp"
#include "runtime/scheduling/task.hpp"

namespace polyglaze::runtime {

class Scheduler;

/// The host's turn with a buffer. Tasks that conflict with it wait until it ends, so its holder
/// must not wait for them.
class HostAccess {
public:
    /// Blocks until earlier work is done and the bytes are on the host.
    HostAccess(Scheduler& scheduler, Access access);
    ~HostAccess();

    HostAccess(const HostAccess&) = delete;
    HostAccess& operator=(const HostAccess&) = delete;

    /// Those of the access's range.
    std::span<std::byte> bytes() const { return bytes_; }

private:
    Scheduler& scheduler_;
    std::shared_ptr<Job> job_;
    std::span<std::byte> bytes_;
};

/// Runs tasks asynchronously, with the result of running them in the order of submission.
/// Safe from any thread.
///
/// A task is issued once those it conflicts with have been issued; their fences then keep the
/// order on the device. So a chain of kernels is queued by the submitting thread with no hand-over
/// and no waiting. Workers take only what blocks: host tasks, moves between devices, and tasks that
/// a team has placed. Whatever involves a device that needs the caller's thread is waited for and
/// run by that thread.
class Scheduler {
public:
    /// Devices' speeds are remembered in `disk`.
    explicit Scheduler(std::size_t host_threads, base::BlobStore disk = {{}, 0})
        : speeds_(std::move(disk)), workers_(host_threads) {}

    /// See `DeviceGroup`. `kind` names the work, for the speeds.
    DeviceGroupPtr make_device_group(const Candidates& candidates, const base::Digest& kind,
                                     DeviceGroup::Prepare prepare) {
        return std::make_shared<DeviceGroup>(speeds_, workers_, candidates, kind,
                                             std::move(prepare));
    }

    ThroughputModel& throughput() { return speeds_; }

    /// Never raises the task's errors: they go to the event, and to readers of what it writes.
    Event submit(Task task, std::vector<Access> accesses);

    /// The same, but if the task fails within this call, that raises and spoils nothing. So it
    /// must not fail once it has queued anything.
    Event submit_or_raise(Task task, std::vector<Access> accesses);

    /// Ends when all of those have.
    Event join(Predecessors events);

    /// Ends when all the work that has been submitted for the buffer has.
    Event end_of_work_on(const BufferPtr& buffer);

    /// Calls `action`, which must not throw, on another thread once the event has ended. It may
    /// have to wait for the earlier events of its `line`, which is any address, but for no others.
    void when_ended(const void* line, Event event, std::function<void()> action);

    /// `Buffer::evict`, once the tasks that use the buffer have been issued.
    void evict(const BufferPtr& buffer, const Device& device, const std::exception_ptr& why);

    /// Waits until every task that can be issued has been, but not past `deadline`.
    void drain(base::Clock::time_point deadline) { workers_.wait_until_idle(deadline); }

    /// How many host tasks can run at once for each device.
    std::size_t host_threads() const { return workers_.threads_per_group(); }

private:
    friend class HostAccess;

    using Jobs = base::SmallVector<JobPtr, 2>;

    Event admit(const JobPtr& job, bool raises);
    bool enter(const JobPtr& job);
    void await_turn(const JobPtr& job);
    void dispatch(Jobs ready);
    bool route(const JobPtr& job);
    bool take_shortcut(const JobPtr& job);
    void start(std::vector<ReadyQueue::Placed> placed);
    void see_through(const JobPtr& job, std::shared_ptr<DeviceGroup::WorkTimer> stint);
    Jobs execute(const JobPtr& job);
    Jobs retire(const JobPtr& job, QueuedWork work, std::exception_ptr error);
    Jobs announce(Job& job);
    static void claim(const JobPtr& job, const Access& access);
    static void hold_buffers(Job& job);
    static Resources acquire(const Job& job);
    static QueuedWork issue(Job& job);
    static void end_with_predecessors(Job& job);
    static bool may_block(const Job& job);
    static bool needs_callers_thread(const Job& job);

    std::mutex mutex_;
    ThroughputModel speeds_;
    ReadyQueue unplaced_;
    WorkerPool workers_;
};

}  // namespace polyglaze::runtime
