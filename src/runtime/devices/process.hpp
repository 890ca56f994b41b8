#pragma once

#include "base/exit_blocker.hpp"
#include "runtime/devices/cache.hpp"
#include "runtime/devices/device_list.hpp"
#include "runtime/devices/probe.hpp"
#include "runtime/scheduling/scheduler.hpp"

// The process's one device list, scheduler and cache. Each is set up from the environment when it
// is first used, and raises an error in a child that was forked after a driver was loaded.

namespace polyglaze::runtime {

const DeviceList& devices();

/// In place of `devices`, for our OpenCL platform. It never asks the system's loader.
const DeviceList& opencl_devices();

Scheduler& scheduler();
Cache& cache();

/// Until it is destroyed, an exit from any other thread than that one waits.
std::unique_ptr<base::ExitBlocker> block_exit(std::thread::id thread = std::this_thread::get_id());

// Devices in the application's own contexts, which are in no list.
DevicePtr adopt_gl_context(const std::function<void*(const char*)>& loader, GlDispatch dispatch);
std::vector<DevicePtr> adopt_opencl_context(void* context);
DevicePtr adopt_opencl_queue(void* context, void* queue);

}  // namespace polyglaze::runtime
