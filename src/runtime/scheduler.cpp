#include "runtime/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "polyglaze/error.hpp"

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

}  // namespace

Event Scheduler::submit(Task task, std::vector<Access> accesses) {
    auto job = std::make_shared<Job>(std::move(task), std::move(accesses));
    const bool is_callers = needs_callers_thread(*job);
    if (const TeamPtr& team = job->task.team; team && is_callers) {
        job->task.device = team->device(team->lead());
    }
    begin_use(*job);
    if (is_callers) {
        await_turn(job);
        dispatch(execute(job));
    } else {
        enter(job);
    }
    Outcome* const outcome = &job->outcome;
    return Event({std::move(job), outcome});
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
    enter(job);
    turn.wait();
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
    const auto follow = [&](const Buffer::Claim& earlier) {
        const JobPtr blocker = earlier.job.lock();
        if (!blocker || blocker->issued) {
            return true;
        }
        if (blocker != job && earlier.range.meets(access.range)) {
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

void Scheduler::enter(const JobPtr& job) {
    {
        const std::scoped_lock lock(mutex_);
        for (Access& access : job->accesses) {
            access.buffer->normalise(access);
            claim(job, access);
        }
        if (job->blockers > 0) {
            return;
        }
    }
    Jobs ready;
    ready.push_back(job);
    dispatch(std::move(ready));
}

bool Scheduler::may_block(const Job& job) {
    const DevicePtr& device = job.task.device;
    return !device || job.task.in_background ||
           std::ranges::any_of(job.accesses, [&](const Access& access) {
               return access.buffer->involves_other_than(device, access);
           });
}

void Scheduler::dispatch(Jobs ready) {
    for (std::size_t next = 0; next < ready.size(); ++next) {
        const JobPtr job = std::move(ready[next]);
        if (job->turn) {
            job->turn->set_value();
        } else if (job->task.team) {
            start(unplaced_.enter(job));
        } else if (may_block(*job)) {
            workers_.post(device_behind(job->task).get(), [this, job] { dispatch(execute(job)); });
        } else {
            std::ranges::copy(execute(job), std::back_inserter(ready));
        }
    }
}

void Scheduler::start(std::vector<WaitingRoom::Placed> placed) {
    for (WaitingRoom::Placed& next : placed) {
        begin_use(*next.job);
        const Device* device = next.job->task.device.get();
        workers_.post(device, [this, next = std::move(next)]() mutable {
            see_through(next.job, std::move(next.stint));
        });
    }
}

/// Stays with a placed job until it ends, to time it and to make room for the next.
void Scheduler::see_through(const JobPtr& job, std::shared_ptr<Team::Stint> stint) {
    const DevicePtr device = job->task.device;
    dispatch(execute(job));
    try {
        Event({job, &job->outcome}).wait();
        stint->succeed();
    } catch (...) {
        // The job's own event tells of it.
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
    Resources resources{job.task.device};
    Hazards hazards;
    for (const Access& access : job.accesses) {
        resources.memory.push_back(&access.buffer->acquire(job.task.device, access, hazards));
    }
    resources.after = await_foreign(std::move(hazards), job.task.device.get());
    return resources;
}

/// Drivers may take memory only when it is first used, so any call can be the one that runs out.
QueuedWork Scheduler::issue(const Job& job) {
    const Task& task = job.task;
    if (!task.device) {
        const Resources resources = acquire(job);
        const auto start = base::Clock::now();
        task.run(resources);
        base::trace().add_here(task.name, start);
        return {};
    }
    while (true) {
        try {
            return task.device->queued(task.run(acquire(job)), "kernels", task.name);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::out_of_memory || !task.device->relieve()) {
                throw;
            }
        }
    }
}

Scheduler::Jobs Scheduler::execute(const JobPtr& job) {
    QueuedWork work;
    std::exception_ptr error;
    try {
        hold_buffers(*job);
        work = issue(*job);
    } catch (...) {
        error = std::current_exception();
    }
    return retire(job, std::move(work), std::move(error));
}

/// Returns the jobs that were waiting for this one alone.
Scheduler::Jobs Scheduler::retire(const JobPtr& job, QueuedWork work, std::exception_ptr error) {
    const DevicePtr device = std::move(job->task.device);
    for (const Access& access : job->accesses) {
        if (!error) {
            access.buffer->release(device, access, work);
        } else if (access.mode != Mode::read) {
            access.buffer->spoil(access.range, error);
        }
    }
    for (const Access& access : job->accesses) {
        access.buffer->holds_ -= job->holds_buffers ? 1 : 0;
    }
    // Let go first, so that whoever waits for the outcome finds the memory back in its pool.
    job->accesses.clear();
    job->use.reset();
    const std::function<void(bool)> then = std::move(job->task.then);
    job->task = {};

    Jobs ready;
    {
        const std::scoped_lock lock(mutex_);
        job->issued = true;
        for (JobPtr& follower : std::exchange(job->followers, {})) {
            if (--follower->blockers == 0) {
                ready.push_back(std::move(follower));
            }
        }
    }
    const bool issued = !error;
    job->outcome.set(device, std::move(work.fence), std::move(error));
    if (then) {
        then(issued);
    }
    return ready;
}

HostAccess::HostAccess(Scheduler& scheduler, Access access)
    : scheduler_(scheduler), job_(std::make_shared<Job>()) {
    const Range range = access.range.common({0, access.buffer->size()});
    job_->accesses.push_back(std::move(access));
    scheduler_.await_turn(job_);
    try {
        Scheduler::hold_buffers(*job_);
        std::byte* const first = Scheduler::acquire(*job_).memory.front()->host_address();
        bytes_ = {first + range.begin, range.size()};
    } catch (...) {
        job_->accesses.front().mode = Mode::read;  // It wrote nothing, so it spoils nothing.
        scheduler_.dispatch(scheduler_.retire(job_, {}, std::current_exception()));
        throw;
    }
}

HostAccess::~HostAccess() {
    scheduler_.dispatch(scheduler_.retire(job_, {}, nullptr));
}

}  // namespace polyglaze::runtime
