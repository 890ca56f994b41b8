#pragma once

#include <functional>
#include <string>

#include "runtime/memory/buffer.hpp"
#include "runtime/placement/device_group.hpp"
#include "runtime/scheduling/event.hpp"

namespace polyglaze::runtime {

/// What a task works with.
struct Resources {
    const DevicePtr& device;                 ///< Null for the host.
    base::SmallVector<hal::Memory*> memory;  ///< One for each access, in the task's place.
    Fences after;        ///< What a device must finish first. Empty on the host.
    bool timed = false;  ///< Whether the fence should tell how long the work took.
};

using Predecessors = base::SmallVector<Event, 2>;

struct Task {
    std::string name;
    DevicePtr device;  ///< Null for the host, unless there is a team.

    /// On a device, queues the work and returns its fence. On the host, does it and returns null.
    /// If it raises `out_of_memory` on a device, it may be called again.
    std::function<hal::FencePtr(const Resources&)> run;

    /// Chooses the device, once the task is ready and some member has room for its `units`.
    DeviceGroupPtr device_group;
    double units = 1;

    /// The device that a host task feeds or drains. It runs on that one's threads.
    DevicePtr serves;

    /// Whether it must not be issued by the submitting thread. Some drivers do the work in the
    /// call.
    bool in_background = false;

    /// Called once the task has been issued, or has failed to be. It must not throw.
    std::function<void(bool issued)> on_issued;

    /// What must have ended first, well or not, beyond what its accesses imply.
    Predecessors after;

    /// Whether `device` is only for when no other has its buffers, by the time that it is ready.
    bool follows_data = false;

    /// Whether it heeds `Resources::timed`. If its team then finds it brief, it follows its data,
    /// as choosing a device would take longer than the work.
    bool can_be_timed = false;

    std::string_view track = "kernels";  ///< Of its device's, in a trace.
};

}  // namespace polyglaze::runtime
