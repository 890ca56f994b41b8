#pragma once

#include <list>
#include <map>
#include <mutex>

#include "os/fork_guard.hpp"
#include "runtime/scheduling/job.hpp"

namespace polyglaze::runtime {

/// The jobs that are ready but have no device yet. A device is given only a few at a time, so
/// the rest go to whichever device becomes free first. Safe from any thread.
class ReadyQueue {
public:
    struct Placed {
        JobPtr job;  ///< With its task's device filled in.
        std::shared_ptr<DeviceGroup::WorkTimer> timer;
    };

    // Both return the jobs that should start now.
    std::vector<Placed> add(JobPtr job);
    std::vector<Placed> note_finished(const Device& device);

private:
    struct Waiting {
        JobPtr job;
        std::size_t times_overtaken = 0;
    };
    using WaitingList = std::list<Waiting>;

    std::vector<Placed> assign_devices();
    WaitingList::iterator best_for(const DevicePtr& device, WaitingList::iterator first);
    DeviceGroup::Availability availability_for(const Job& job, const DevicePtr& device) const;

    std::mutex mutex_;
    WaitingList waiting_;
    std::map<const Device*, std::size_t> running_;  // How many placed jobs each device has.
    os::ForkGuard fork_guard_{&mutex_, [this] { os::abandon(waiting_, running_); }};
};

}  // namespace polyglaze::runtime
