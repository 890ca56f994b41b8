#include "runtime/process.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/before_exit.hpp"
#include "base/embedded.hpp"
#include "base/environment.hpp"
#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "base/surroundings.hpp"
#include "drivers/gl/discovery.hpp"
#include "drivers/opencl/adoption.hpp"
#include "drivers/opencl/discovery.hpp"

namespace polyglaze::runtime {
namespace {

std::filesystem::path cache_directory() {
    std::filesystem::path directory;
    if (const auto chosen = base::environment("POLYGLAZE_CACHE_DIR")) {
        directory = *chosen;
    } else if (const auto caches = base::user_cache_directory()) {
        directory = *caches / "polyglaze";
    }
    // The application may change its working directory later.
    std::error_code ignored;
    return std::filesystem::absolute(directory, ignored);
}

std::uint64_t cache_limit() {
    const std::string text = base::environment("POLYGLAZE_CACHE_LIMIT_MIB").value_or("256");
    const char* const end = text.data() + text.size();
    std::uint32_t mebibytes = 0;
    const auto [stop, error] = std::from_chars(text.data(), end, mebibytes);
    if (error != std::errc() || stop != end) {
        base::fail(ErrorCode::invalid_argument,
                   "POLYGLAZE_CACHE_LIMIT_MIB is '{}'; it must be a whole number of mebibytes",
                   text);
    }
    return std::uint64_t{mebibytes} << 20;
}

void finish_requested_trace() {
    try {
        if (const auto file = base::environment("POLYGLAZE_TRACE");
            file && base::trace().recording()) {
            base::trace().finish(*file);
        }
    } catch (const Error&) {
        // At exit there is nobody left to tell.
    }
}

/// A driver that is still working when its globals are destroyed can crash: PoCL compiles a kernel
/// once more as it starts. The patience is finite so that a stuck device cannot prevent the exit.
void finish_queued_work() noexcept {
    const auto deadline = base::Clock::now() + std::chrono::seconds(30);
    try {
        scheduler().settle(deadline);
        Device::finish_all(deadline);
        scheduler().speeds().save();
    } catch (const Error&) {
        // The environment is wrong, so there never was a scheduler, nor any work.
    }
}

/// Exit handlers run in reverse, so ours are registered again after each driver's.
void prepare_for_exit() {
    base::before_exit(finish_queued_work);
    if (base::environment("POLYGLAZE_TRACE") && std::atexit(finish_requested_trace) == 0) {
        base::trace().start();
    }
}

hal::Discovery discover_opencl(const std::string& source) {
    return opencl::discover(opencl::VendorSearch::from_environment(), source);
}

/// EGL loads its vendors by itself.
hal::Discovery discover_gl(const std::string& /*source*/) {
    return gl::discover();
}

/// The loader calls a platform while it is still starting, so calling it back would deadlock.
hal::Discovery discover_opencl_without_loader(const std::string& source) {
    opencl::VendorSearch search = opencl::VendorSearch::from_environment();
    search.may_use_loader = false;
    return opencl::discover(search, source);
}

DeviceList::Driver driver(std::vector<std::string> apis,
                          hal::Discovery (*discover)(const std::string&)) {
    return {std::move(apis), [discover](const std::string& source) {
                hal::Discovery found = discover(source);
                prepare_for_exit();
                return found;
            }};
}

DevicePtr adopt(hal::Adapter adapter) {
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
    static base::Immortal<DeviceList> instance(
        std::vector{driver({"opencl"}, discover_opencl),
                    driver({"gl-compute", "gl-fragment"}, discover_gl)},
        cache().disk(), base::describe_surroundings());
    return *instance;
}

const DeviceList& opencl_devices() {
    static base::Immortal<DeviceList> instance(
        std::vector{driver({"opencl"}, discover_opencl_without_loader)});
    return *instance;
}

Scheduler& scheduler() {
    static base::Immortal<Scheduler> instance(host_threads(), cache().disk());
    return *instance;
}

Cache& cache() {
    static base::Immortal<Cache> instance(base::BlobStore(cache_directory(), cache_limit()),
                                          std::string(base::build_id()));
    return *instance;
}

DevicePtr adopt_gl_context(const std::function<void*(const char*)>& loader, GlDispatch dispatch) {
    DevicePtr device = adopt(gl::adopt_current_context(loader, dispatch));
    device->driver();  // Now, while it is certain which context is meant.
    return device;
}

std::vector<DevicePtr> adopt_opencl_context(void* context) {
    std::vector<DevicePtr> adopted;
    std::ranges::transform(opencl::adopt_context(context), std::back_inserter(adopted), adopt);
    return adopted;
}

DevicePtr adopt_opencl_queue(void* context, void* queue) {
    return adopt(opencl::adopt_queue(context, queue));
}

}  // namespace polyglaze::runtime
