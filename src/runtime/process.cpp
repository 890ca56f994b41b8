#include "runtime/process.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/before_exit.hpp"
#include "base/embedded.hpp"
#include "base/environment.hpp"
#include "base/fail.hpp"
#include "base/immortal.hpp"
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
    scheduler().settle(deadline);
    for (const DevicePtr& device : devices().all()) {
        device->finish(deadline);
    }
}

DeviceList find_devices() {
    DeviceList found(opencl::discover(opencl::VendorSearch::from_environment()));
    base::before_exit(finish_queued_work);
    // Registered after the drivers' exit handlers, so that it runs before them.
    if (base::environment("POLYGLAZE_TRACE") && std::atexit(finish_requested_trace) == 0) {
        base::trace().start();
    }
    return found;
}

/// Host tasks copy memory or wait for a device. A few threads fill the memory bus.
std::size_t host_threads() {
    return std::clamp(std::thread::hardware_concurrency(), 4U, 12U);
}

}  // namespace

const DeviceList& devices() {
    static base::Immortal<DeviceList> instance(find_devices());
    return *instance;
}

Scheduler& scheduler() {
    static base::Immortal<Scheduler> instance(host_threads());
    return *instance;
}

Cache& cache() {
    static base::Immortal<Cache> instance(base::BlobStore(cache_directory(), cache_limit()),
                                          std::string(base::build_id()));
    return *instance;
}

}  // namespace polyglaze::runtime
