#include "runtime/devices/process.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "base/embedded.hpp"
#include "base/exit_blocker.hpp"
#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "base/lazy.hpp"
#include "drivers/registry.hpp"
#include "os/before_exit.hpp"
#include "os/environment.hpp"
#include "os/fingerprint.hpp"
#include "os/folders.hpp"
#include "os/fork_guard.hpp"
#include "os/forks.hpp"
#include "os/warning.hpp"
#include "runtime/memory/retired_memory.hpp"

namespace polyglaze::runtime {
namespace {

std::filesystem::path cache_directory() {
    std::filesystem::path directory;
    if (const auto chosen = os::environment("POLYGLAZE_CACHE_DIR")) {
        directory = *chosen;
    } else if (const auto caches = os::user_cache_directory()) {
        directory = *caches / "polyglaze";
    }
    // The application may change its working directory later.
    std::error_code ignored;
    return std::filesystem::absolute(directory, ignored);
}

std::uint64_t cache_limit() {
    const std::uint32_t mebibytes =
        os::environment_number("POLYGLAZE_CACHE_LIMIT_MIB", "mebibytes").value_or(256);
    return std::uint64_t{mebibytes} << 20;
}

void finish_requested_trace() {
    try {
        if (const auto file = os::environment("POLYGLAZE_TRACE");
            file && base::trace().recording()) {
            base::trace().finish(*file);
        }
    } catch (const std::exception& error) {
        // The application's own results and its exit status do not depend on the trace.
        os::print_warning(fmt::format("POLYGLAZE_TRACE: {}", error.what()));
    }
}

/// Runs at exit, and waits for all queued work. A driver that is still working when its globals are
/// destroyed can crash: PoCL, for one, compiles a kernel again as it starts it. The wait has a
/// timeout, so that a stuck device cannot prevent the exit.
void finish_queued_work() noexcept {
    // One exit calls this several times, and must not wait in vain each time.
    static std::atomic<bool> has_given_up = false;
    const auto deadline = base::Clock::now() + std::chrono::seconds(has_given_up ? 0 : 30);
    try {
        base::ExitBlocker::wait_for_earlier(deadline);
        scheduler().drain(deadline);
        Device::finish_all(deadline);
        finish_releases(deadline);
        base::ExitBlocker::wait_for_earlier(deadline);  // For what that work has freed.
        has_given_up = base::Clock::now() >= deadline;
        scheduler().throughput().save();
    } catch (const Error&) {
        // A bad setting kept the scheduler from being made, so there is no work to wait for.
    }
}

/// Registers our exit handlers, and starts a requested trace. Handlers run in reverse order, so
/// this is repeated after each driver has loaded and registered its own.
void prepare_for_exit() {
    os::before_exit(finish_queued_work);
    // A forked child must not overwrite its parent's trace.
    static const std::uint32_t tracing_process = os::fork_generation();
    if (os::environment("POLYGLAZE_TRACE") && tracing_process == os::fork_generation() &&
        std::atexit(finish_requested_trace) == 0) {
        base::trace().start();
    }
}

/// Probes a driver of the registry and finds its devices. Forks and the exit are handled from then
/// on.
hal::Discovery start_driver(const drivers::Driver& driver, const drivers::Search& search) {
    if (driver.candidates) {
        if (os::are_drivers_forbidden()) {
            return {{},
                    {{driver.name, driver.name, "the process was forked after drivers started"}}};
        }
        os::forbid_drivers_after_fork();
    }
    hal::Discovery found = discover_safely(cache(), driver, search);
    prepare_for_exit();
    return found;
}

DeviceList::Driver guarded(const drivers::Driver& driver, bool may_use_loader) {
    const auto discover = [driver, may_use_loader](const std::string& source) {
        return start_driver(driver, {source, may_use_loader});
    };
    return {driver.apis, discover, driver.may_offer_gpu};
}

std::vector<DeviceList::Driver> all_drivers() {
    std::vector<DeviceList::Driver> list;
    for (const drivers::Driver& driver : drivers::registry()) {
        list.push_back(guarded(driver, true));
    }
    return list;
}

const std::shared_ptr<DeviceTable>& device_table() {
    static base::Lazy<std::shared_ptr<DeviceTable>> table;
    return table.get([] {
        return std::make_unique<std::shared_ptr<DeviceTable>>(std::make_shared<DeviceTable>());
    });
}

/// The list of all drivers' devices. A forked child makes its own, in which the host's device is
/// the same object. What it cannot see must not change the record of the best device.
struct ProcessDevices {
    static inline base::Lazy<ProcessDevices> current;

    DeviceList list{all_drivers(),
                    os::are_drivers_forbidden() ? base::BlobStore({}, 0) : cache().disk(),
                    os::environment_fingerprint(), device_table()};
    os::ForkGuard fork_guard{nullptr, [] { current.forget(); }};
};

/// A list for each driver, by its name. Making a list does not start its driver.
std::map<std::string, DeviceList> lists_without_loader() {
    std::map<std::string, DeviceList> lists;
    for (const drivers::Driver& driver : drivers::registry()) {
        lists.try_emplace(driver.name, std::vector{guarded(driver, false)}, base::BlobStore({}, 0),
                          "", device_table());
    }
    return lists;
}

DevicePtr adopted_device(hal::Adapter adapter) {
    os::forbid_drivers_after_fork();
    static std::once_flag prepared;
    std::call_once(prepared, prepare_for_exit);
    adapter.info.id = adapter.info.api + ":adopted";
    auto device = std::make_shared<Device>(std::move(adapter));
    if (device->info().needs_callers_thread) {
        device->driver();  // Opens it now, while the adopted context is sure to be current.
    }
    return device;
}

/// The number of threads for host tasks. These copy memory or wait for a device, and a few threads
/// are enough to saturate the memory bus.
std::size_t host_threads() {
    return std::clamp(std::thread::hardware_concurrency(), 4U, 12U);
}

}  // namespace

const DeviceList& devices() {
    return ProcessDevices::current.get().list;
}

const DeviceList& devices_without_loader(std::string_view driver_name) {
    os::require_drivers_allowed();
    static base::Immortal<std::map<std::string, DeviceList>> lists(lists_without_loader());
    return lists->at(std::string(driver_name));
}

Candidates best_or_fallback(DevicePtr first) {
    return {.devices = {first ? std::move(first) : devices().find("auto")},
            .fallback_devices = [] { return devices().all(); }};
}

Scheduler& scheduler() {
    static base::Lazy<Scheduler> instance;
    return instance.get([] { return std::make_unique<Scheduler>(host_threads(), cache().disk()); });
}

Cache& cache() {
    static base::Lazy<Cache> instance;
    return instance.get([] {
        return std::make_unique<Cache>(base::BlobStore(cache_directory(), cache_limit()),
                                       std::string(base::build_id()));
    });
}

std::unique_ptr<base::ExitBlocker> block_exit(std::thread::id thread) {
    // The exit may come before the blocker's work has loaded any driver.
    static std::once_flag registered;
    std::call_once(registered, os::before_exit, finish_queued_work);
    return std::make_unique<base::ExitBlocker>(thread);
}

std::vector<DevicePtr> adopt(const std::any& context) {
    os::require_drivers_allowed();
    std::vector<DevicePtr> adopted;
    std::ranges::transform(drivers::adopt(context), std::back_inserter(adopted), adopted_device);
    return adopted;
}

}  // namespace polyglaze::runtime
