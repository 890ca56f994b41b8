#pragma once

#include <list>
#include <map>
#include <mutex>

#include "runtime/placement/job.hpp"

namespace polyglaze::runtime {

/// The jobs that are ready but have no device yet. A device is given only a few at a time, so
/// whichever turns out to be free takes over the rest. Safe from any thread.
class ReadyQueue {
public:
    struct Placed {
        JobPtr job;  ///< With its task's device filled in.
        std::shared_ptr<DeviceGroup::WorkTimer> stint;
    };

    // Each returns the jobs that should start now.
    std::vector<Placed> enter(JobPtr job);
    std::vector<Placed> note_finished(const Device& device);

private:
    struct Waiting {
        JobPtr job;
        std::size_t times_overtaken = 0;
    };
    using Line = std::list<Waiting>;

    std::vector<Placed> place();
    Line::iterator best_for(const DevicePtr& device, Line::iterator first);
    DeviceGroup::Availability position_for(const Job& job, const DevicePtr& device) const;

    std::mutex mutex_;
    Line waiting_;
    std::map<const Device*, std::size_t> running_;  // Of the jobs that were placed here.
};

}  // namespace polyglaze::runtime
