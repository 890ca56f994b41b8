#pragma once

#include <any>
#include <memory>
#include <string_view>
#include <thread>
#include <vector>

#include "base/exit_blocker.hpp"
#include "runtime/devices/cache.hpp"
#include "runtime/devices/device_list.hpp"
#include "runtime/devices/probe.hpp"
#include "runtime/scheduling/scheduler.hpp"

// The process's one device list, scheduler and cache. Each is set up from the environment when it
// is first used. A child that is forked after a vendor's driver has been loaded finds only the
// host's own device.

namespace polyglaze::runtime {

/// The devices of all drivers in the registry.
const DeviceList& devices();

/// The devices of one driver, found without calling its API's system-wide loader. A front end that
/// this loader calls must use it in place of `devices`. The two lists have separate locks, but give
/// the same `Device` object for the same hardware.
const DeviceList& devices_without_loader(std::string_view driver_name);

/// One device: `first` if it can do the work, else the best that can. Null stands for the best.
Candidates best_or_fallback(DevicePtr first = nullptr);

Scheduler& scheduler();
Cache& cache();

/// Until the result is destroyed, an exit from any thread but `thread` waits.
std::unique_ptr<base::ExitBlocker> block_exit(std::thread::id thread = std::this_thread::get_id());

/// Makes devices in a context of the application's. They are in no list. The type of the context is
/// the `ExternalContext` of some driver.
std::vector<DevicePtr> adopt(const std::any& context);

}  // namespace polyglaze::runtime
