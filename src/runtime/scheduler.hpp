#pragma once

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/worker_pool.hpp"

namespace polyglaze::runtime {

struct Access {
    BufferPtr buffer;
    Mode mode = Mode::read;
};

/// What a task works with.
struct Resources {
    std::vector<hal::Memory*> memory;  ///< One for each access, in the task's place.
    std::vector<hal::FencePtr> after;  ///< What a device must finish first. Empty on the host.
};

struct Task {
    std::string name;
    DevicePtr device;  ///< Null for the host.

    /// On a device, queues the work and returns its fence. On the host, does it and returns null.
    std::function<hal::FencePtr(const Resources&)> run;
};

/// The outcome of a task. Copies share it; each may be used by one thread at a time.
class Event {
public:
    /// Of a task that has ended well.
    Event();

    explicit Event(std::shared_future<hal::FencePtr> issued) : issued_(std::move(issued)) {}

    /// Waits until the task has run on the host, or is in its device's queue. Never raises.
    void wait_until_issued() const { issued_.wait(); }

    /// The same, but raises the error that kept it from that.
    void require_issued() const { issued_.get(); }

    /// Waits until the work is done. Raises its error, or that of a task whose output it needed.
    void wait() const;

    /// Waits, then gives the time that it took on its device.
    double device_seconds() const;

private:
    std::shared_future<hal::FencePtr> issued_;
};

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
/// and no waiting. Workers take only what blocks: host tasks, and moves between devices.
/// Whatever involves a device that needs the caller's thread is waited for and run by that thread.
class Scheduler {
public:
    explicit Scheduler(std::size_t host_threads) : workers_(host_threads) {}

    /// Never raises the task's errors: they go to the event, and to readers of what it writes.
    Event submit(Task task, std::vector<Access> accesses);

    /// `Buffer::evict`, once the tasks that use the buffer have been issued.
    void evict(const BufferPtr& buffer, const Device& device, const std::exception_ptr& why);

    /// Waits until every task that can be issued has been, but not past `deadline`.
    void settle(base::Clock::time_point deadline) { workers_.wait_until_idle(deadline); }

    /// How many host tasks can run at once.
    std::size_t host_threads() const { return workers_.most_threads(); }

private:
    friend class HostAccess;
    using JobPtr = std::shared_ptr<Job>;

    void enter(const JobPtr& job);
    void await_turn(const JobPtr& job);
    void dispatch(std::vector<JobPtr> ready);
    std::vector<JobPtr> execute(const JobPtr& job);
    std::vector<JobPtr> retire(const JobPtr& job, const QueuedWork& work, std::exception_ptr error);
    static Resources acquire(const Job& job);
    static bool may_block(const Job& job);
    static bool needs_callers_thread(const Job& job);

    std::mutex mutex_;
    WorkerPool workers_;
};

}  // namespace polyglaze::runtime
