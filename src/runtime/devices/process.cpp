#include "runtime/devices/process.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "base/embedded.hpp"
#include "base/exit_blocker.hpp"
#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "drivers/gl/discovery.hpp"
#include "drivers/opencl/adoption.hpp"
#include "drivers/opencl/discovery.hpp"
#include "os/before_exit.hpp"
#include "os/environment.hpp"
#include "os/fingerprint.hpp"
#include "os/folders.hpp"
#include "os/forks.hpp"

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
            file && base::trace().recording() && !os::is_forked_child()) {
            base::trace().finish(*file);
        }
    } catch (const Error&) {
        // At exit there is nobody left to tell.
    }
}

/// A driver that is still working when its globals are destroyed can crash: PoCL compiles a kernel
/// once more as it starts. The patience is finite so that a stuck device cannot prevent the exit.
void finish_queued_work() noexcept {
    // One exit calls this several times, and must not wait in vain each time.
    static std::atomic<bool> has_given_up = false;
    const auto deadline = base::Clock::now() + std::chrono::seconds(has_given_up ? 0 : 30);
    try {
        base::ExitBlocker::wait_for_earlier(deadline);
        scheduler().drain(deadline);
        Device::finish_all(deadline);
        has_given_up = base::Clock::now() >= deadline;
        scheduler().throughput().save();
    } catch (const Error&) {
        // The environment is wrong, so there never was a scheduler, nor any work.
    }
}

/// Exit handlers run in reverse, so ours are registered again after each driver's.
void prepare_for_exit() {
    os::before_exit(finish_queued_work);
    if (os::environment("POLYGLAZE_TRACE") && std::atexit(finish_requested_trace) == 0) {
        base::trace().start();
    }
}

hal::Discovery discover_vendors(const opencl::VendorSearch& search, const std::string& only) {
    std::vector<opencl::Vendor> vendors = opencl::vendors_of(search);
    if (!only.empty()) {
        std::erase_if(vendors, [&](const opencl::Vendor& vendor) { return vendor.name != only; });
    }
    std::vector<DriverCandidate> suspects;
    for (const auto& [name, library, flaw] : vendors) {
        if (flaw.empty()) {
            suspects.push_back({.api = "opencl",
                                .name = name,
                                .source = name,
                                .library = library,
                                .device_apis = {"opencl"},
                                .settings = opencl::environment_for_only(name)});
        }
    }
    return discover_safely(cache(), suspects, [&](const Sources& trusted) {
        std::erase_if(vendors, [&](const opencl::Vendor& vendor) {
            return vendor.flaw.empty() && !trusted.contains(vendor.name);
        });
        return opencl::discover(vendors);
    });
}

hal::Discovery discover_opencl(const std::string& source) {
    return discover_vendors(opencl::VendorSearch::from_environment(), source);
}

/// EGL loads all its vendors by itself, so they stand or fall together.
hal::Discovery discover_gl(const std::string& /*source*/) {
    const DriverCandidate egl{.api = "gl",
                              .name = "EGL",
                              .library = gl::egl_library,
                              .device_apis = {"gl-compute", "gl-fragment"},
                              .files = gl::vendor_lists()};
    return discover_safely(cache(), {&egl, 1}, [](const Sources& trusted) {
        return trusted.empty() ? hal::Discovery{} : gl::discover();
    });
}

/// The loader calls a platform while it is still starting, so calling it back would deadlock.
hal::Discovery discover_opencl_without_loader(const std::string& source) {
    opencl::VendorSearch search = opencl::VendorSearch::from_environment();
    search.may_use_loader = false;
    return discover_vendors(search, source);
}

DeviceList::Driver driver(std::vector<std::string> apis,
                          hal::Discovery (*discover)(const std::string&)) {
    return {std::move(apis), [discover](const std::string& source) {
                os::forbid_use_after_fork();
                hal::Discovery found = discover(source);
                prepare_for_exit();
                return found;
            }};
}

DevicePtr adopt(hal::Adapter adapter) {
    os::forbid_use_after_fork();
    static std::once_flag prepared;
    std::call_once(prepared, prepare_for_exit);
    adapter.info.id = adapter.info.api + ":adopted";
    return std::make_shared<Device>(std::move(adapter));
}

/// Host tasks copy memory or wait for a device. A few threads fill the memory bus.
std::size_t host_threads() {
    return std::clamp(std::thread::hardware_concurrency(), 4U, 12U);
}

}  // namespace

const DeviceList& devices() {
    os::require_not_forked();
    static base::Immortal<DeviceList> instance(
        std::vector{driver({"opencl"}, discover_opencl),
                    driver({"gl-compute", "gl-fragment"}, discover_gl)},
        cache().disk(), os::environment_fingerprint());
    return *instance;
}

const DeviceList& opencl_devices() {
    os::require_not_forked();
    static base::Immortal<DeviceList> instance(
        std::vector{driver({"opencl"}, discover_opencl_without_loader)});
    return *instance;
}

Scheduler& scheduler() {
    os::require_not_forked();
    static base::Immortal<Scheduler> instance(host_threads(), cache().disk());
    return *instance;
}

Cache& cache() {
    os::require_not_forked();
    static base::Immortal<Cache> instance(base::BlobStore(cache_directory(), cache_limit()),
                                          std::string(base::build_id()));
    return *instance;
}

std::unique_ptr<base::ExitBlocker> block_exit(std::thread::id thread) {
    os::require_not_forked();
    // The exit may come before the errand has loaded any driver.
    static std::once_flag registered;
    std::call_once(registered, os::before_exit, finish_queued_work);
    return std::make_unique<base::ExitBlocker>(thread);
}

DevicePtr adopt_gl_context(const std::function<void*(const char*)>& loader, GlDispatch dispatch) {
    os::require_not_forked();
    DevicePtr device = adopt(gl::adopt_current_context(loader, dispatch));
    device->driver();  // Now, while it is certain which context is meant.
    return device;
}

std::vector<DevicePtr> adopt_opencl_context(void* context) {
    os::require_not_forked();
    std::vector<DevicePtr> adopted;
    std::ranges::transform(opencl::adopt_context(context), std::back_inserter(adopted), adopt);
    return adopted;
}

DevicePtr adopt_opencl_queue(void* context, void* queue) {
    os::require_not_forked();
    return adopt(opencl::adopt_queue(context, queue));
}

}  // namespace polyglaze::runtime
