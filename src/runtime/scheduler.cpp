#include "runtime/scheduler.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/weak_list.hpp"

namespace polyglaze::runtime {

/// A task from its submission until it is issued.
struct Job {
    Task task;
    std::vector<Access> accesses;
    std::promise<hal::FencePtr> outcome;

    /// For a job that its own thread carries out: tells that thread that its turn has come.
    std::optional<std::promise<void>> turn;

    // The scheduler's mutex guards these.
    std::size_t blockers = 0;
    std::vector<std::shared_ptr<Job>> followers;
    bool issued = false;
};

namespace {

void follow(const std::shared_ptr<Job>& job, const std::weak_ptr<Job>& earlier) {
    const std::shared_ptr<Job> blocker = earlier.lock();
    if (blocker && blocker != job && !blocker->issued) {
        blocker->followers.push_back(job);
        ++job->blockers;
    }
}

}  // namespace

Event::Event() {
    std::promise<hal::FencePtr> ended;
    ended.set_value(nullptr);
    issued_ = ended.get_future().share();
}

void Event::wait() const {
    if (const hal::FencePtr& fence = issued_.get()) {
        fence->wait();
    }
}

double Event::device_seconds() const {
    const hal::FencePtr& fence = issued_.get();
    return fence ? fence->timing().seconds() : 0;
}

Event Scheduler::submit(Task task, std::vector<Access> accesses) {
    const auto job = std::make_shared<Job>();
    job->task = std::move(task);
    job->accesses = std::move(accesses);
    Event event(job->outcome.get_future().share());
    if (needs_callers_thread(*job)) {
        await_turn(job);
        dispatch(execute(job));
    } else {
        enter(job);
    }
    return event;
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

void Scheduler::enter(const JobPtr& job) {
    {
        const std::scoped_lock lock(mutex_);
        for (const auto& [buffer, mode] : job->accesses) {
            follow(job, buffer->last_writer_);
            if (mode == Mode::read) {
                append_and_prune(buffer->readers_, job);
                continue;
            }
            for (const auto& reader : std::exchange(buffer->readers_, {})) {
                follow(job, reader);
            }
            buffer->last_writer_ = job;
        }
        if (job->blockers > 0) {
            return;
        }
    }
    dispatch({job});
}

bool Scheduler::may_block(const Job& job) {
    return !job.task.device || std::ranges::any_of(job.accesses, [&](const Access& access) {
        return access.buffer->involves_other_than(job.task.device);
    });
}

void Scheduler::dispatch(std::vector<JobPtr> ready) {
    for (std::size_t next = 0; next < ready.size(); ++next) {
        const JobPtr job = std::move(ready[next]);
        if (job->turn) {
            job->turn->set_value();
        } else if (may_block(*job)) {
            workers_.post([this, job] { dispatch(execute(job)); });
        } else {
            const std::vector<JobPtr> unblocked = execute(job);
            ready.insert(ready.end(), unblocked.begin(), unblocked.end());
        }
    }
}

Resources Scheduler::acquire(const Job& job) {
    Resources resources;
    std::vector<Hazard> hazards;
    for (const auto& [buffer, mode] : job.accesses) {
        resources.memory.push_back(&buffer->acquire(job.task.device, mode, hazards));
    }
    resources.after = await_foreign(hazards, job.task.device.get());
    return resources;
}

std::vector<Scheduler::JobPtr> Scheduler::execute(const JobPtr& job) {
    const Task& task = job->task;
    QueuedWork work;
    std::exception_ptr error;
    try {
        const Resources resources = acquire(*job);
        const auto start = base::Clock::now();
        hal::FencePtr fence = task.run(resources);
        if (task.device) {
            work = task.device->queued(std::move(fence), "kernels", task.name);
        } else {
            base::trace().add_here(task.name, start);
        }
    } catch (...) {
        error = std::current_exception();
    }
    return retire(job, work, error);
}

/// Returns the jobs that were waiting for this one alone.
std::vector<Scheduler::JobPtr> Scheduler::retire(const JobPtr& job, const QueuedWork& work,
                                                 std::exception_ptr error) {
    for (const auto& [buffer, mode] : job->accesses) {
        if (!error) {
            buffer->release(job->task.device, mode, work);
        } else if (mode != Mode::read) {
            buffer->spoil(error);
        }
    }
    // Let go first, so that whoever waits for the outcome finds the memory back in its pool.
    job->accesses.clear();
    job->task = {};

    std::vector<JobPtr> ready;
    {
        const std::scoped_lock lock(mutex_);
        job->issued = true;
        for (JobPtr& follower : std::exchange(job->followers, {})) {
            if (--follower->blockers == 0) {
                ready.push_back(std::move(follower));
            }
        }
    }
    if (error) {
        job->outcome.set_exception(std::move(error));
    } else {
        job->outcome.set_value(work.fence);
    }
    return ready;
}

HostAccess::HostAccess(Scheduler& scheduler, Access access)
    : scheduler_(scheduler), job_(std::make_shared<Job>()) {
    const std::uint64_t size = access.buffer->size();
    job_->accesses.push_back(std::move(access));
    scheduler_.await_turn(job_);
    try {
        bytes_ = {Scheduler::acquire(*job_).memory.front()->host_address(), size};
    } catch (...) {
        scheduler_.dispatch(scheduler_.retire(job_, {}, std::current_exception()));
        throw;
    }
}

HostAccess::~HostAccess() {
    scheduler_.dispatch(scheduler_.retire(job_, {}, nullptr));
}

}  // namespace polyglaze::runtime
