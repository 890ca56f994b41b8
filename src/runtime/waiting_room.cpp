#include "runtime/waiting_room.hpp"

namespace polyglaze::runtime {
namespace {

/// One runs while the next one's data arrives.
constexpr std::size_t jobs_per_device = 2;

/// How far past a job that must wait the others are considered.
constexpr std::size_t look_ahead = 16;

/// Between ordinary memory and a device.
constexpr double bytes_per_second = 8e9;

}  // namespace

std::vector<WaitingRoom::Placed> WaitingRoom::enter(JobPtr job) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(job));
    return place();
}

std::vector<WaitingRoom::Placed> WaitingRoom::note_finished(const Device& device) {
    const std::scoped_lock lock(mutex_);
    if (--running_.at(&device) == 0) {
        running_.erase(&device);
    }
    return place();
}

Team::Position WaitingRoom::position_for(const Job& job, const DevicePtr& device) const {
    const auto running = running_.find(device.get());
    // Taking turns needs no patience: a job's device does not depend on when it is asked.
    Team::Position position{running == running_.end() || running->second < jobs_per_device ||
                            job.task.team->policy() == Policy::in_turn};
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

std::vector<WaitingRoom::Placed> WaitingRoom::place() {
    std::vector<Placed> placed;
    std::size_t passed_over = 0;
    for (auto next = waiting_.begin(); next != waiting_.end() && passed_over < look_ahead;) {
        Task& task = (*next)->task;
        // The others are taken to be like this one.
        const double backlog = task.units * static_cast<double>(waiting_.size());
        const auto member = task.team->choose(task.units, backlog, [&](std::size_t candidate) {
            return position_for(**next, task.team->device(candidate));
        });
        if (!member) {
            ++next;
            ++passed_over;
            continue;
        }
        task.device = task.team->device(*member);
        ++running_[task.device.get()];
        placed.push_back({*next, std::make_shared<Team::Stint>(task.team, *member, task.units)});
        next = waiting_.erase(next);
    }
    return placed;
}

}  // namespace polyglaze::runtime
