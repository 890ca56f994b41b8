#include "runtime/placement/ready_queue.hpp"

namespace polyglaze::runtime {
namespace {

/// One runs while the next one's data arrives.
constexpr std::size_t jobs_per_device = 2;

/// How far past a job that must wait the others are considered.
constexpr std::size_t look_ahead = 16;

/// Between ordinary memory and a device.
constexpr double bytes_per_second = 8e9;

bool needs_another_device(const Job& job, const DevicePtr& device) {
    return std::ranges::any_of(job.accesses, [&](const Access& access) {
        return access.buffer->distance_from(device, access).holder != nullptr;
    });
}

}  // namespace

std::vector<ReadyQueue::Placed> ReadyQueue::enter(JobPtr job) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back({std::move(job)});
    return place();
}

std::vector<ReadyQueue::Placed> ReadyQueue::note_finished(const Device& device) {
    const std::scoped_lock lock(mutex_);
    if (--running_.at(&device) == 0) {
        running_.erase(&device);
    }
    return place();
}

DeviceGroup::Availability ReadyQueue::position_for(const Job& job, const DevicePtr& device) const {
    const auto running = running_.find(device.get());
    // Taking turns needs no patience: a job's device does not depend on when it is asked.
    DeviceGroup::Availability position{running == running_.end() ||
                                       running->second < jobs_per_device ||
                                       job.task.device_group->policy() == Policy::in_turn};
    for (const Access& access : job.accesses) {
        const auto [bytes, holder] = access.buffer->distance_from(device, access);
        position.fetch_seconds +=
            static_cast<double>(holder ? 2 * bytes : bytes) / bytes_per_second;
        if (holder) {
            position.held_up_seconds =
                std::max(position.held_up_seconds, holder->load().seconds_left());
        }
    }
    return position;
}

/// Fetching from a busy device stalls both. So a job of the same kind that needs no such thing
/// takes the place that `first` has won, a limited number of times.
ReadyQueue::Line::iterator ReadyQueue::best_for(const DevicePtr& device, Line::iterator first) {
    const DeviceGroupPtr& team = first->job->task.device_group;
    if (team->policy() == Policy::in_turn || first->times_overtaken == look_ahead) {
        return first;
    }
    const auto last = std::ranges::next(first, look_ahead, waiting_.end());
    const auto found = std::find_if(first, last, [&](const Waiting& waiting) {
        const Task& task = waiting.job->task;
        return task.device_group == team && task.units <= 2 * first->job->task.units &&
               !needs_another_device(*waiting.job, device);
    });
    ++first->times_overtaken;
    return found == last ? first : found;
}

std::vector<ReadyQueue::Placed> ReadyQueue::place() {
    std::vector<Placed> placed;
    std::size_t passed_over = 0;
    for (auto next = waiting_.begin(); next != waiting_.end() && passed_over < look_ahead;) {
        const Job& job = *next->job;
        DeviceGroup& team = *job.task.device_group;
        // The others are taken to be like this one.
        const double backlog = job.task.units * static_cast<double>(waiting_.size());
        const auto member = team.choose(job.task.units, backlog, [&](std::size_t candidate) {
            return position_for(job, team.device(candidate));
        });
        if (!member) {
            ++next;
            ++passed_over;
            continue;
        }
        const auto chosen = best_for(team.device(*member), next);
        Task& task = chosen->job->task;
        task.device = team.device(*member);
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
