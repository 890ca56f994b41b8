#pragma once

#include <functional>
#include <string>

#include "runtime/memory/buffer.hpp"
#include "runtime/placement/device_group.hpp"
#include "runtime/scheduling/event.hpp"

// What is submitted to the scheduler: a unit of work for a device or for the host.

namespace polyglaze::runtime {

/// What the scheduler gives a task when it issues it.
struct Resources {
    const DevicePtr& device;                     ///< Null for the host.
    base::PooledVector<hal::Memory*, 8> memory;  ///< For each access, the replica on `device`.
    Fences after;        ///< What the device must finish first. Empty on the host.
    bool timed = false;  ///< Whether the fence should tell how long the work took.
};

using Predecessors = base::SmallVector<Event, 2>;

/// A task with nothing to `run` is a *join task*. It ends when its predecessors and the work on its
/// buffers have ended, and costs the devices nothing.
struct Task {
    std::string name;  ///< For the trace.
    DevicePtr device;  ///< Null for the host, unless there is a `device_group`.

    /// On a device, queues the work and returns its fence. On the host, does the work and returns
    /// null. If it raises `out_of_memory` on a device, it may be called again.
    std::function<hal::FencePtr(const Resources&)> run;

    /// If set, chooses the device, once the task is ready and some member can take more work.
    DeviceGroupPtr device_group;
    double units = 1;  ///< The size of the work, in the device group's unit.

    /// For a host task that packs or unpacks a device's data: that device. The task then runs on
    /// the device's worker threads.
    DevicePtr serves;

    /// Whether a worker must issue the task, and not the submitting thread. Some drivers do the
    /// whole work within the call that queues it.
    bool in_background = false;

    /// Called once the task has been issued, or has failed to be. It must not throw.
    std::function<void(bool issued)> on_issued;

    /// What must have ended first, successfully or not, beyond what the accesses imply.
    Predecessors after;

    /// Whether the task runs on the device that holds its buffers when it becomes ready. `device`
    /// is then only the default, for buffers that no device holds.
    bool follows_data = false;

    /// Whether `run` heeds `Resources::timed`. If the device group then finds the work to be very
    /// short, the task follows its data, since choosing a device would take longer than the work.
    bool can_be_timed = false;

    std::string_view track = "kernels";  ///< Which of its device's tracks shows it in the trace.

    /// The group of worker threads that issues the task. Null means its device's group.
    const void* thread_group = nullptr;

    /// For a host task: whether the thread that makes it ready runs it, and not a worker.
    bool runs_inline = false;
};

}  // namespace polyglaze::runtime
