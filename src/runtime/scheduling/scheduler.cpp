// Orders jobs by their conflicts, and decides which thread issues each.

#include "runtime/scheduling/scheduler.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "polyglaze/error.hpp"

namespace polyglaze::runtime {
namespace {

JobPtr make_job(Task&& task, std::vector<Access>&& accesses) {
    return base::make_pooled<Job>(std::move(task),
                                  Accesses(std::make_move_iterator(accesses.begin()),
                                           std::make_move_iterator(accesses.end())));
}

void keep_device_open(Job& job) {
    if (const DevicePtr& device = job.related_device()) {
        job.use.emplace(*device, Device::Use::By::task);
    }
}

/// Returns a device that was the last to use one of the job's buffers, and can allocate them all.
DevicePtr device_holding_data(const Job& job) {
    for (const Access& access : job.accesses) {
        DevicePtr holder = access.buffer->last_device();
        if (holder && std::ranges::all_of(job.accesses, [&](const Access& other) {
                return other.buffer->size() <= holder->info().limits.max_allocation;
            })) {
            return holder;
        }
    }
    return nullptr;
}

void report_device_time(const Event& ended, DeviceGroup& group, double units) noexcept {
    try {
        group.note_device_time(ended.device(), units, ended.device_seconds());
    } catch (...) {
        // Work that failed has no timing.
    }
}

}  // namespace

DeviceGroupPtr Scheduler::make_device_group(const Candidates& candidates, const base::Digest& kind,
                                            DeviceGroup::Prepare prepare,
                                            const DeviceGroup::WaitOptions& options) {
    auto group =
        std::make_shared<DeviceGroup>(throughput_, workers_, candidates.policy, std::move(prepare));
    group->start(candidates, kind, options);
    return group;
}

Event Scheduler::submit(Task task, std::vector<Access> accesses) {
    return submit_job(make_job(std::move(task), std::move(accesses)), false, false);
}

Event Scheduler::submit_or_raise(Task task, std::vector<Access> accesses) {
    return submit_job(make_job(std::move(task), std::move(accesses)), true, false);
}

Event Scheduler::issue_now(Task task, Accesses accesses) {
    return submit_job(base::make_pooled<Job>(std::move(task), std::move(accesses)), true, true);
}

Event Scheduler::submit_job(const JobPtr& job, bool raises, bool on_this_thread) {
    on_this_thread = on_this_thread || must_run_on_callers_thread(*job);
    if (const DeviceGroupPtr& group = job->task.device_group; group && on_this_thread) {
        job->task.device = group->device(group->primary());
    }
    keep_device_open(*job);
    Jobs failed;
    if (on_this_thread) {
        wait_until_ready(job);
    } else if (!link_dependencies(job) || !route(job, failed)) {
        dispatch(std::move(failed));
        return Event(job);
    }
    job->poisons_on_failure = !raises;
    dispatch(execute(job));
    if (raises && job->outcome.error) {
        std::rethrow_exception(job->outcome.error);
    }
    return Event(job);
}

Event Scheduler::join(Predecessors events) {
    if (events.empty()) {
        return {};
    }
    const JobPtr& last = events.back().job_;
    const bool last_is_enough = std::ranges::all_of(events, [&](const Event& other) {
        return !other.job_ || other.job_ == last ||
               (last && last->outcome.ends_after(other.job_->outcome));
    });
    return last_is_enough ? events.back() : submit({.after = std::move(events)}, {});
}

Event Scheduler::end_of_work_on(const BufferPtr& buffer) {
    return submit({}, {{buffer, Mode::write}});
}

/// Each queue has its own allowance of threads, so its waits cannot hold up what they wait for.
void Scheduler::when_ended(const void* queue, Event event, std::function<void()> action) {
    workers_.post(queue, [event = std::move(event), action = std::move(action)] {
        event.wait_until_ended();
        action();
    });
}

void Scheduler::detach(const BufferPtr& buffer, const std::exception_ptr& why) {
    const JobPtr job = make_job({}, {{buffer, Mode::write}});
    wait_until_ready(job);
    buffer->detach(why);
    job->accesses.clear();
    dispatch(retire(job, {}, nullptr));
}

/// Links a job that the calling thread will execute, and blocks until it has no blockers left.
void Scheduler::wait_until_ready(const JobPtr& job) {
    OneShotFlag& unblocked = job->unblocked.emplace();
    if (!link_dependencies(job)) {
        unblocked.wait();
    }
}

bool Scheduler::must_run_on_callers_thread(const Job& job) {
    return needs_callers_thread(job.task.device) ||
           std::ranges::any_of(job.accesses, [](const Access& access) {
               return access.buffer->needs_callers_thread_.load();
           });
}

/// Puts the job behind the jobs whose claims on the buffer conflict with this access, and adds its
/// own claim. A claim is dropped once its job has been issued, or once a later writer covers it.
void Scheduler::claim(const JobPtr& job, const Access& access) {
    const bool writes = access.mode != Mode::read;
    const auto is_issued = [](const JobPtr& other) {
        return !other || other->outcome.known.is_set();
    };
    // Returns whether the earlier claim can be dropped.
    const auto follow = [&](const Buffer::Claim& earlier) {
        const JobPtr blocker = earlier.job.lock();
        if (is_issued(blocker)) {
            return true;
        }
        if (blocker != job && earlier.range.overlaps(access.range)) {
            blocker->followers.push_back(job);
            ++job->blockers;
        }
        return writes && access.range.covers(earlier.range);
    };
    Buffer::Claims& writers = access.buffer->writers_;
    Buffer::Claims& readers = access.buffer->readers_;
    base::erase_if(writers, follow);
    if (writes) {
        base::erase_if(readers, follow);
    } else if (readers.size() == readers.capacity()) {
        // Readers do not conflict, so they are swept only when full, at a constant average cost.
        base::erase_if(readers,
                       [&](const Buffer::Claim& old) { return is_issued(old.job.lock()); });
        readers.reserve(2 * readers.size());
    }
    (writes ? writers : readers).push_back({access.range, job});
}

/// Raises an error if the job of a forked child would wait for its parent's threads or drivers.
void Scheduler::require_no_orphans(const Job& job) {
    const auto require_issued = [](const Buffer::Claims& claims) {
        for (const Buffer::Claim& earlier : claims) {
            if (const JobPtr blocker = earlier.job.lock()) {
                blocker->outcome.require_not_orphaned();
            }
        }
    };
    for (const Event& earlier : job.task.after) {
        if (earlier.job_) {
            earlier.job_->outcome.require_not_orphaned();
        }
    }
    for (const Access& access : job.accesses) {
        access.buffer->require_allowed();
        require_issued(access.buffer->writers_);
        if (access.mode != Mode::read) {
            require_issued(access.buffer->readers_);
        }
    }
}

/// Makes the job a follower of those that must be issued first. Returns whether there are none.
bool Scheduler::link_dependencies(const JobPtr& job) {
    const std::scoped_lock lock(mutex_);
    if (os::fork_generation() > 0) {
        require_no_orphans(*job);
    }
    for (const Event& earlier : job->task.after) {
        if (earlier.job_ && !earlier.job_->outcome.known.is_set()) {
            earlier.job_->followers.push_back(job);
            ++job->blockers;
        }
    }
    for (Access& access : job->accesses) {
        access.buffer->normalize(access);
        claim(job, access);
    }
    return job->blockers == 0;
}

/// Makes the job's outcome known, and returns its followers that have become ready.
Scheduler::Jobs Scheduler::publish_outcome(Job& job) {
    Jobs ready;
    const std::scoped_lock lock(mutex_);
    job.outcome.known.set();
    for (JobPtr& follower : std::exchange(job.followers, {})) {
        if (--follower->blockers == 0) {
            ready.push_back(std::move(follower));
        }
    }
    return ready;
}

/// Whether issuing the job could block, so that a worker should do it.
bool Scheduler::may_block(const Job& job) {
    const DevicePtr& device = job.task.device;
    const auto needs_host_wait = [&](const QueuedWork& work) {
        return work.device != device.get() && !device->can_import(work) && !work.fence->finished();
    };
    const auto is_running_elsewhere = [&](const Event& earlier) {
        return std::ranges::any_of(work_of(earlier), needs_host_wait);
    };
    return !device || job.task.in_background ||
           std::ranges::any_of(job.task.after, is_running_elsewhere) ||
           std::ranges::any_of(job.accesses, [&](const Access& access) {
               return access.buffer->involves_other_than(device, access);
           });
}

/// Routes ready jobs, and then the jobs that become ready through them.
void Scheduler::dispatch(Jobs ready) {
    // Jobs are taken in waves, so that the list stays short: while another thread keeps adding to
    // a chain, this thread may never reach its end.
    while (!ready.empty()) {
        for (const JobPtr& job : std::exchange(ready, {})) {
            if (route(job, ready)) {
                std::ranges::copy(execute(job), std::back_inserter(ready));
            }
        }
    }
}

/// Hands a ready job to whoever should execute it, or returns true if that is the calling thread.
/// Placed jobs for which no worker could be started are appended to `failed`, to be dispatched.
bool Scheduler::route(const JobPtr& job, Jobs& failed) {
    Task& task = job->task;
    if (job->start_error) {
        return true;
    }
    if (job->unblocked) {
        job->unblocked->set();
        return false;
    }
    if (task.device_group && !place_by_fast_path(job)) {
        start_placed(ready_queue_.add(job), failed);
        return false;
    }
    if (DevicePtr holder = task.follows_data ? device_holding_data(*job) : nullptr) {
        job->use.reset();
        task.device = std::move(holder);
        keep_device_open(*job);
    }
    if (task.run && !task.runs_inline && may_block(*job)) {
        return !post(*job, [this, job] { dispatch(execute(job)); });
    }
    return true;
}

/// Posts a job's work to the threads of its device. If no thread can be started, this sets the
/// job's `start_error` and returns false.
bool Scheduler::post(Job& job, std::function<void()> work) {
    try {
        const void* const own_group = job.task.thread_group;
        workers_.post(own_group ? own_group : job.related_device().get(), std::move(work));
        return true;
    } catch (const Error&) {
        job.start_error = std::current_exception();
        return false;
    }
}

/// Gives the job a device without the ready queue, if its work is known to be very short.
bool Scheduler::place_by_fast_path(const JobPtr& job) {
    Task& task = job->task;
    if (!task.can_be_timed) {
        return false;
    }
    const auto choice = task.device_group->fast_path_for(task.units, device_holding_data(*job));
    if (!choice) {
        return false;
    }
    task.device = task.device_group->device(choice->member);
    keep_device_open(*job);
    if (choice->is_due_for_timing) {
        job->is_timed = true;
        try {
            when_ended(this, Event(job), [job, group = task.device_group, units = task.units] {
                report_device_time(Event(job), *group, units);
            });
        } catch (const Error&) {
            job->start_error = std::current_exception();
        }
    }
    return true;
}

void Scheduler::start_placed(std::vector<ReadyQueue::Placed> placed, Jobs& failed) {
    while (!placed.empty()) {
        for (ReadyQueue::Placed& next : std::exchange(placed, {})) {
            const JobPtr job = next.job;
            keep_device_open(*job);
            auto work = [this, own = std::move(next)]() mutable { run_placed(std::move(own)); };
            if (!post(*job, std::move(work))) {
                failed.push_back(job);
                std::ranges::move(ready_queue_.note_finished(*job->task.device),
                                  std::back_inserter(placed));
            }
        }
    }
}

/// Executes a placed job and waits for its end, to time it and then to give its device the next.
void Scheduler::run_placed(ReadyQueue::Placed placed) {
    const JobPtr& job = placed.job;
    const DevicePtr device = job->task.device;
    const DeviceGroupPtr group = job->task.device_group;
    const double units = job->task.units;
    job->is_timed = job->task.can_be_timed;
    dispatch(execute(job));
    try {
        Event(job).wait();
        placed.timer->succeed();
    } catch (...) {
        // The job's own event reports the error.
    }
    if (job->is_timed) {
        report_device_time(Event(job), *group, units);
    }
    placed.timer.reset();
    Jobs failed;
    start_placed(ready_queue_.note_finished(*device), failed);
    dispatch(std::move(failed));
}

}  // namespace polyglaze::runtime
