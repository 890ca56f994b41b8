// Issues a ready job: readies its buffers, runs its task, and records the outcome.

#include <algorithm>
#include <utility>

#include "polyglaze/error.hpp"
#include "runtime/scheduling/fault.hpp"
#include "runtime/scheduling/scheduler.hpp"

namespace polyglaze::runtime {
namespace {

/// Lets `device` wait by itself for other devices' work, wherever it can import their fences. The
/// host still waits for work that supplies contents, since an imported fence does not tell whether
/// that work failed, or on which device.
void import_fences(Hazards& hazards, Device& device) {
    for (auto& [work, supplies_contents] : hazards) {
        if (supplies_contents || !device.can_import(work)) {
            continue;
        }
        if (hal::FencePtr imported = device.import_fence(work)) {
            work = {&device, std::move(imported)};
        }
    }
}

}  // namespace

std::span<const QueuedWork> Scheduler::work_of(const Event& issued) {
    if (!issued.job_) {
        return {};
    }
    return issued.job_->outcome.work;
}

/// Protects the job's buffers from eviction until it retires, so that allocating one of them cannot
/// push out another. Raises the error of a buffer that is poisoned.
void Scheduler::protect_buffers(Job& job) {
    job.protects_buffers = true;
    for (const Access& access : job.accesses) {
        ++access.buffer->active_jobs_;
    }
    for (const Access& access : job.accesses) {
        access.buffer->require_valid(access);
    }
}

Resources Scheduler::acquire(const Job& job) {
    const DevicePtr& device = job.task.device;
    Resources resources{.device = device, .timed = job.is_timed};
    Hazards hazards;
    for (const Event& earlier : job.task.after) {
        for (const QueuedWork& work : work_of(earlier)) {
            hazards.push_back({work});
        }
    }
    for (const Access& access : job.accesses) {
        resources.memory.push_back(&access.buffer->acquire(device, access, hazards));
    }
    if (device) {
        import_fences(hazards, *device);
    }
    resources.after = resolve_hazards(std::move(hazards), device.get());
    return resources;
}

/// Runs the task. A driver may allocate memory only at its first use, so any call can run out of
/// memory; the task is tried again for as long as some can be reclaimed.
QueuedWork Scheduler::issue(Job& job) {
    const Task& task = job.task;
    if (!task.device) {
        const Resources resources = acquire(job);
        const auto start = base::Clock::now();
        task.run(resources);
        job.outcome.host_time = {start, base::Clock::now()};
        base::trace().add_here(task.name, start);
        return {};
    }
    while (true) {
        try {
            return task.device->queued(task.run(acquire(job)), task.track, task.name);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::out_of_memory || !task.device->reclaim_memory()) {
                throw;
            }
        }
    }
}

void Scheduler::end_with_predecessors(Job& job) {
    for (const Event& earlier : job.task.after) {
        for (const QueuedWork& work : work_of(earlier)) {
            job.outcome.end_with(work);
        }
    }
}

/// Issues and retires a ready job. Returns the jobs that have become ready.
Scheduler::Jobs Scheduler::execute(const JobPtr& job) {
    if (!job->task.run) {
        end_with_predecessors(*job);
        for (const Access& access : std::exchange(job->accesses, {})) {
            for (const Hazard& pending : access.buffer->pending_work()) {
                job->outcome.end_with(pending.work);
            }
        }
        return retire(job, {}, nullptr);
    }
    QueuedWork work;
    std::exception_ptr error;
    try {
        if (job->start_error) {
            std::rethrow_exception(job->start_error);
        }
        protect_buffers(*job);
        work = issue(*job);
    } catch (...) {
        error = std::current_exception();
        if (const DevicePtr& device = job->related_device()) {
            note_failure(error, *device);
        }
        end_with_predecessors(*job);
    }
    return retire(job, std::move(work), std::move(error));
}

/// Records the job's work or error in its buffers and its outcome. Returns the jobs that were
/// waiting for this one alone.
Scheduler::Jobs Scheduler::retire(const JobPtr& job, QueuedWork work, std::exception_ptr error) {
    const DevicePtr device = std::move(job->task.device);
    for (const Access& access : job->accesses) {
        if (!error) {
            access.buffer->release(device, access, work);
        } else if (access.mode != Mode::read && job->poisons_on_failure) {
            access.buffer->poison(access.range, error);
        }
    }
    if (job->protects_buffers) {
        for (const Access& access : job->accesses) {
            --access.buffer->active_jobs_;
        }
    }
    // The references go first, so that whoever waits for the outcome finds the memory in its pool.
    job->accesses.clear();
    job->use.reset();
    const std::function<void(bool)> on_issued = std::move(job->task.on_issued);
    job->task = {};
    const bool issued = !error;
    job->outcome.device = device;
    job->outcome.error = std::move(error);
    if (work.fence) {
        job->outcome.work.push_back(std::move(work));
    }

    Jobs ready = publish_outcome(*job);
    if (on_issued) {
        on_issued(issued);
    }
    return ready;
}

HostAccess::HostAccess(Scheduler& scheduler, Access access)
    : scheduler_(scheduler), job_(base::make_pooled<Job>(Task(), Accesses())) {
    const Range range = access.range.intersection({0, access.buffer->size()});
    job_->accesses.push_back(std::move(access));
    scheduler_.wait_until_ready(job_);
    try {
        Scheduler::protect_buffers(*job_);
        std::byte* const first = Scheduler::acquire(*job_).memory.front()->host_address();
        bytes_ = {first + range.begin, range.size()};
    } catch (...) {
        job_->poisons_on_failure = false;
        scheduler_.dispatch(scheduler_.retire(job_, {}, std::current_exception()));
        throw;
    }
}

// NOLINTNEXTLINE(*-exception-escape): the host's replica exists by now, so nothing is allocated.
HostAccess::~HostAccess() {
    if (!job_->outcome.is_orphaned() || !os::are_drivers_forbidden()) {
        scheduler_.dispatch(scheduler_.retire(job_, {}, nullptr));
    }
}

}  // namespace polyglaze::runtime
