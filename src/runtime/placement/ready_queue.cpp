#include "runtime/placement/ready_queue.hpp"

namespace polyglaze::runtime {
namespace {

/// One job runs while the data of the next arrives.
constexpr std::size_t jobs_per_device = 2;

/// How many jobs that must wait may be passed over in the search for one that can start.
constexpr std::size_t look_ahead = 16;

/// A guess at the speed of transfers between pageable host memory and a device.
constexpr double bytes_per_second = 8e9;

bool needs_another_device(const Job& job, const DevicePtr& device) {
    return std::ranges::any_of(job.accesses, [&](const Access& access) {
        return access.buffer->fetch_cost(device, access).holder != nullptr;
    });
}

}  // namespace

std::vector<ReadyQueue::Placed> ReadyQueue::add(JobPtr job) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back({std::move(job)});
    return assign_devices();
}

std::vector<ReadyQueue::Placed> ReadyQueue::note_finished(const Device& device) {
    const std::scoped_lock lock(mutex_);
    if (--running_.at(&device) == 0) {
        running_.erase(&device);
    }
    return assign_devices();
}

DeviceGroup::Availability ReadyQueue::availability_for(const Job& job,
                                                       const DevicePtr& device) const {
    const auto running = running_.find(device.get());
    // When devices take turns, waiting would not change a job's device, so no job is held back.
    DeviceGroup::Availability availability{running == running_.end() ||
                                           running->second < jobs_per_device ||
                                           job.task.device_group->policy() == Policy::in_turn};
    for (const Access& access : job.accesses) {
        const auto [bytes, holder] = access.buffer->fetch_cost(device, access);
        availability.fetch_seconds +=
            static_cast<double>(holder ? 2 * bytes : bytes) / bytes_per_second;
        if (holder) {
            availability.blocked_seconds =
                std::max(availability.blocked_seconds, holder->load().seconds_left());
        }
    }
    return availability;
}

/// Returns the job to run on the device that was chosen for `first`. Fetching data from another
/// busy device would stall both, so a later job of the same kind that needs no such fetch may
/// overtake `first`, but only a limited number of times.
ReadyQueue::WaitingList::iterator ReadyQueue::best_for(const DevicePtr& device,
                                                       WaitingList::iterator first) {
    const DeviceGroupPtr& group = first->job->task.device_group;
    if (group->policy() == Policy::in_turn || first->times_overtaken == look_ahead) {
        return first;
    }
    const auto last = std::ranges::next(first, look_ahead, waiting_.end());
    const auto found = std::find_if(first, last, [&](const Waiting& waiting) {
        const Task& task = waiting.job->task;
        return task.device_group == group && task.units <= 2 * first->job->task.units &&
               !needs_another_device(*waiting.job, device);
    });
    ++first->times_overtaken;
    return found == last ? first : found;
}

std::vector<ReadyQueue::Placed> ReadyQueue::assign_devices() {
    std::vector<Placed> placed;
    std::size_t passed_over = 0;
    for (auto next = waiting_.begin(); next != waiting_.end() && passed_over < look_ahead;) {
        const Job& job = *next->job;
        DeviceGroup& group = *job.task.device_group;
        // The other waiting jobs are assumed to be as large as this one.
        const double backlog = job.task.units * static_cast<double>(waiting_.size());
        const auto member = group.choose(job.task.units, backlog, [&](std::size_t candidate) {
            return availability_for(job, group.device(candidate));
        });
        if (!member) {
            ++next;
            ++passed_over;
            continue;
        }
        const auto chosen = best_for(group.device(*member), next);
        Task& task = chosen->job->task;
        task.device = group.device(*member);
        ++running_[task.device.get()];
        placed.push_back({chosen->job, std::make_shared<DeviceGroup::WorkTimer>(
                                           task.device_group, *member, task.units)});
        if (chosen == next) {
            ++next;
        }
        waiting_.erase(chosen);
    }
    return placed;
}

}  // namespace polyglaze::runtime
