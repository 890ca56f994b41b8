#include "runtime/scheduling/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "polyglaze/error.hpp"
#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {
namespace {

const DevicePtr& device_behind(const Task& task) {
    return task.device ? task.device : task.serves;
}

void begin_use(Job& job) {
    if (const DevicePtr& device = device_behind(job.task)) {
        job.use.emplace(*device, Device::Use::By::task);
    }
}

/// The device that last used one of the job's buffers, if it has room for each of them.
DevicePtr home_of(const Job& job) {
    for (const Access& access : job.accesses) {
        DevicePtr home = access.buffer->last_device();
        if (home && std::ranges::all_of(job.accesses, [&](const Access& other) {
                return other.buffer->size() <= home->info().limits.max_allocation;
            })) {
            return home;
        }
    }
    return nullptr;
}

void report_device_time(const Event& ended, DeviceGroup& team, double units) noexcept {
    try {
        team.note_device_time(ended.device(), units, ended.device_seconds());
    } catch (...) {
        // Work that failed has no times.
    }
}

std::span<const QueuedWork> ends_of(const JobPtr& issued) {
    return issued ? std::span<const QueuedWork>(issued->outcome.ends)
                  : std::span<const QueuedWork>();
}

bool stands_for(const QueuedWork& later, const QueuedWork& earlier) {
    return later.device == earlier.device && later.fence->follows(*earlier.fence);
}

/// Only the last work in each of a device's queues is kept.
void end_with(Outcome& outcome, const QueuedWork& work) {
    for (QueuedWork& end : outcome.ends) {
        if (stands_for(end, work)) {
            return;
        }
        if (stands_for(work, end)) {
            end = work;
            return;
        }
    }
    if (!work.fence->finished()) {
        outcome.ends.push_back(work);
    }
}

bool is_sure_to_end_last(const Outcome& last, const Outcome& other) {
    return last.is_set() && other.is_set() &&
           std::ranges::all_of(other.ends, [&](const QueuedWork& work) {
               return (!last.ends.empty() && stands_for(last.ends.back(), work)) ||
                      work.fence->finished();
           });
}

}  // namespace

Event Scheduler::submit(Task task, std::vector<Access> accesses) {
    return admit(std::make_shared<Job>(std::move(task), std::move(accesses)), false);
}

Event Scheduler::submit_or_raise(Task task, std::vector<Access> accesses) {
    return admit(std::make_shared<Job>(std::move(task), std::move(accesses)), true);
}

Event Scheduler::admit(const JobPtr& job, bool raises) {
    const bool is_callers = needs_callers_thread(*job);
    if (const DeviceGroupPtr& team = job->task.device_group; team && is_callers) {
        job->task.device = team->device(team->primary());
    }
    begin_use(*job);
    if (is_callers) {
        await_turn(job);
    }
    if (is_callers || (enter(job) && route(job))) {
        job->spoils_on_failure = !raises;
        dispatch(execute(job));
        if (raises && job->outcome.error) {
            std::rethrow_exception(job->outcome.error);
        }
    }
    return Event(job);
}

Event Scheduler::join(Predecessors events) {
    if (events.empty()) {
        return {};
    }
    const JobPtr& last = events.back().job_;
    const bool is_enough = std::ranges::all_of(events, [&](const Event& other) {
        return !other.job_ || other.job_ == last ||
               (last && is_sure_to_end_last(last->outcome, other.job_->outcome));
    });
    return is_enough ? events.back() : submit({.after = std::move(events)}, {});
}

Event Scheduler::end_of_work_on(const BufferPtr& buffer) {
    return submit({}, {{buffer, Mode::write}});
}

/// A line has its own allowance of threads, so that it cannot hold up what it waits for.
void Scheduler::when_ended(const void* line, Event event, std::function<void()> action) {
    workers_.post(line, [event = std::move(event), action = std::move(action)] {
        event.wait_until_ended();
        action();
    });
}

void Scheduler::evict(const BufferPtr& buffer, const Device& device,
                      const std::exception_ptr& why) {
    const auto job = std::make_shared<Job>();
    job->accesses.push_back({buffer, Mode::write});
    await_turn(job);
    buffer->evict(device, why);
    job->accesses.clear();
    dispatch(retire(job, {}, nullptr));
}

void Scheduler::await_turn(const JobPtr& job) {
    const std::future<void> turn = job->turn.emplace().get_future();
    if (!enter(job)) {
        turn.wait();
    }
}

bool Scheduler::needs_callers_thread(const Job& job) {
    return (job.task.device && job.task.device->info().needs_callers_thread) ||
           std::ranges::any_of(job.accesses, [](const Access& access) {
               return access.buffer->needs_callers_thread_.load();
           });
}

/// Puts the job behind those that it conflicts with. A claim goes when its job has been issued, or
/// when a writer that follows it stands for it.
void Scheduler::claim(const JobPtr& job, const Access& access) {
    const bool writes = access.mode != Mode::read;
    // Returns whether the earlier claim can go.
    const auto follow = [&](const Buffer::Claim& earlier) {
        const JobPtr blocker = earlier.job.lock();
        if (!blocker || blocker->outcome.is_set()) {
            return true;
        }
        if (blocker != job && earlier.range.overlaps(access.range)) {
            blocker->followers.push_back(job);
            ++job->blockers;
        }
        return writes && access.range.covers(earlier.range);
    };
    Buffer& buffer = *access.buffer;
    std::erase_if(buffer.writers_, follow);
    if (writes) {
        std::erase_if(buffer.readers_, follow);
    } else if (buffer.readers_.size() == buffer.readers_.capacity()) {
        std::erase_if(buffer.readers_, [](const Buffer::Claim& old) { return old.job.expired(); });
        buffer.readers_.reserve(2 * buffer.readers_.size());
    }
    (writes ? buffer.writers_ : buffer.readers_).push_back({access.range, job});
}

/// Returns whether the job is ready.
bool Scheduler::enter(const JobPtr& job) {
    const std::scoped_lock lock(mutex_);
    for (const Event& earlier : job->task.after) {
        if (earlier.job_ && !earlier.job_->outcome.is_set()) {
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

bool Scheduler::may_block(const Job& job) {
    const DevicePtr& device = job.task.device;
    const auto runs_elsewhere = [&](const QueuedWork& work) {
        return work.device != device.get() && !work.fence->finished();
    };
    const auto waits_elsewhere = [&](const Event& earlier) {
        return std::ranges::any_of(ends_of(earlier.job_), runs_elsewhere);
    };
    return !device || job.task.in_background ||
           std::ranges::any_of(job.task.after, waits_elsewhere) ||
           std::ranges::any_of(job.accesses, [&](const Access& access) {
               return access.buffer->involves_other_than(device, access);
           });
}

void Scheduler::dispatch(Jobs ready) {
    // A wave at a time: while another thread adds to a chain, this one may never reach its end.
    while (!ready.empty()) {
        for (const JobPtr& job : std::exchange(ready, {})) {
            if (route(job)) {
                std::ranges::copy(execute(job), std::back_inserter(ready));
            }
        }
    }
}

/// Hands a ready job on, or returns true if the calling thread should execute it.
bool Scheduler::route(const JobPtr& job) {
    Task& task = job->task;
    if (job->turn) {
        job->turn->set_value();
        return false;
    }
    if (task.device_group && !take_shortcut(job)) {
        start(unplaced_.enter(job));
        return false;
    }
    if (DevicePtr home = task.follows_data ? home_of(*job) : nullptr) {
        job->use.reset();
        task.device = std::move(home);
        begin_use(*job);
    }
    if (task.run && may_block(*job)) {
        workers_.post(device_behind(task).get(), [this, job] { dispatch(execute(job)); });
        return false;
    }
    return true;
}

bool Scheduler::take_shortcut(const JobPtr& job) {
    Task& task = job->task;
    const auto shortcut = task.can_be_timed
                              ? task.device_group->shortcut_for(task.units, home_of(*job))
                              : std::nullopt;
    if (!shortcut) {
        return false;
    }
    task.device = task.device_group->device(shortcut->member);
    begin_use(*job);
    if (shortcut->is_due_for_timing) {
        job->is_timed = true;
        when_ended(this, Event(job), [job, team = task.device_group, units = task.units] {
            report_device_time(Event(job), *team, units);
        });
    }
    return true;
}

void Scheduler::start(std::vector<ReadyQueue::Placed> placed) {
    for (ReadyQueue::Placed& next : placed) {
        begin_use(*next.job);
        const Device* device = next.job->task.device.get();
        workers_.post(device, [this, next = std::move(next)]() mutable {
            see_through(next.job, std::move(next.stint));
        });
    }
}

/// Stays with a placed job until it ends, to time it and to make room for the next.
void Scheduler::see_through(const JobPtr& job, std::shared_ptr<DeviceGroup::WorkTimer> stint) {
    const DevicePtr device = job->task.device;
    const DeviceGroupPtr team = job->task.device_group;
    const double units = job->task.units;
    job->is_timed = job->task.can_be_timed;
    dispatch(execute(job));
    try {
        Event(job).wait();
        stint->succeed();
    } catch (...) {
        // The job's own event tells of it.
    }
    if (job->is_timed) {
        report_device_time(Event(job), *team, units);
    }
    stint.reset();
    start(unplaced_.note_finished(*device));
}

/// From here until it retires, making room for one of a job's buffers cannot push out another.
void Scheduler::hold_buffers(Job& job) {
    job.holds_buffers = true;
    for (const Access& access : job.accesses) {
        ++access.buffer->holds_;
    }
    for (const Access& access : job.accesses) {
        access.buffer->require_sound(access);
    }
}

Resources Scheduler::acquire(const Job& job) {
    Resources resources{.device = job.task.device, .timed = job.is_timed};
    Hazards hazards;
    for (const Event& earlier : job.task.after) {
        for (const QueuedWork& work : ends_of(earlier.job_)) {
            hazards.push_back({work});
        }
    }
    for (const Access& access : job.accesses) {
        resources.memory.push_back(&access.buffer->acquire(job.task.device, access, hazards));
    }
    resources.after = await_foreign(std::move(hazards), job.task.device.get());
    return resources;
}

/// Drivers may take memory only when it is first used, so any call can be the one that runs out.
QueuedWork Scheduler::issue(Job& job) {
    const Task& task = job.task;
    if (!task.device) {
        const Resources resources = acquire(job);
        const auto start = base::Clock::now();
        task.run(resources);
        job.outcome.on_host = {start, base::Clock::now()};
        base::trace().add_here(task.name, start);
        return {};
    }
    while (true) {
        try {
            return task.device->queued(task.run(acquire(job)), task.track, task.name);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::out_of_memory || !task.device->relieve()) {
                throw;
            }
        }
    }
}

void Scheduler::end_with_predecessors(Job& job) {
    for (const Event& earlier : job.task.after) {
        for (const QueuedWork& work : ends_of(earlier.job_)) {
            end_with(job.outcome, work);
        }
    }
}

Scheduler::Jobs Scheduler::execute(const JobPtr& job) {
    if (!job->task.run) {
        end_with_predecessors(*job);
        for (const Access& access : std::exchange(job->accesses, {})) {
            for (const Hazard& pending : access.buffer->pending_work()) {
                end_with(job->outcome, pending.work);
            }
        }
        return retire(job, {}, nullptr);
    }
    QueuedWork work;
    std::exception_ptr error;
    try {
        hold_buffers(*job);
        work = issue(*job);
    } catch (...) {
        error = std::current_exception();
        if (const DevicePtr& device = device_behind(job->task)) {
            note_failure(error, *device);
        }
        end_with_predecessors(*job);
    }
    return retire(job, std::move(work), std::move(error));
}

/// Returns the jobs that were waiting for this one alone.
Scheduler::Jobs Scheduler::retire(const JobPtr& job, QueuedWork work, std::exception_ptr error) {
    const DevicePtr device = std::move(job->task.device);
    for (const Access& access : job->accesses) {
        if (!error) {
            access.buffer->release(device, access, work);
        } else if (access.mode != Mode::read && job->spoils_on_failure) {
            access.buffer->spoil(access.range, error);
        }
    }
    if (job->holds_buffers) {
        for (const Access& access : job->accesses) {
            --access.buffer->holds_;
        }
    }
    // Let go first, so that whoever waits for the outcome finds the memory back in its pool.
    job->accesses.clear();
    job->use.reset();
    const std::function<void(bool)> then = std::move(job->task.on_issued);
    job->task = {};
    const bool issued = !error;
    job->outcome.device = device;
    job->outcome.error = std::move(error);
    if (work.fence) {
        job->outcome.ends.push_back(std::move(work));
    }

    Jobs ready = announce(*job);
    if (then) {
        then(issued);
    }
    return ready;
}

/// Sets the job's outcome, and returns its followers that are now ready.
Scheduler::Jobs Scheduler::announce(Job& job) {
    Jobs ready;
    const std::scoped_lock lock(mutex_);
    job.outcome.set();
    for (JobPtr& follower : std::exchange(job.followers, {})) {
        if (--follower->blockers == 0) {
            ready.push_back(std::move(follower));
        }
    }
    return ready;
}

HostAccess::HostAccess(Scheduler& scheduler, Access access)
    : scheduler_(scheduler), job_(std::make_shared<Job>()) {
    const Range range = access.range.intersection({0, access.buffer->size()});
    job_->accesses.push_back(std::move(access));
    scheduler_.await_turn(job_);
    try {
        Scheduler::hold_buffers(*job_);
        std::byte* const first = Scheduler::acquire(*job_).memory.front()->host_address();
        bytes_ = {first + range.begin, range.size()};
    } catch (...) {
        job_->spoils_on_failure = false;
        scheduler_.dispatch(scheduler_.retire(job_, {}, std::current_exception()));
        throw;
    }
}

// NOLINTNEXTLINE(*-exception-escape): the host's copy exists by now, so nothing is allocated.
HostAccess::~HostAccess() {
    if (!os::is_forked_child()) {
        scheduler_.dispatch(scheduler_.retire(job_, {}, nullptr));
    }
}

}  // namespace polyglaze::runtime
