#pragma once

#include "runtime/cache.hpp"
#include "runtime/device_list.hpp"
#include "runtime/scheduler.hpp"

// The process's one device list, scheduler and cache. Each is set up from the environment when it
// is first used.

namespace polyglaze::runtime {

const DeviceList& devices();
Scheduler& scheduler();
Cache& cache();

}  // namespace polyglaze::runtime
