#include "rendering.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

#include "errors.hpp"
#include "files/memory_budget.hpp"
#include "os/environment.hpp"
#include "polyglaze/diagnostics.hpp"

namespace polyglaze::cli {
namespace {

/// Prints a warning, but only once for each device, since every frame of a stream may meet the same
/// failure.
void warn_of_failure(const Device& device, const Error& error) {
    static std::mutex mutex;
    static std::set<std::string> failed;
    const std::scoped_lock lock(mutex);
    if (failed.insert(device.info().id).second) {
        // The library's message starts with "on DEVICE".
        print_error(
            fmt::format("another device takes over after a failure {}", error.what()).c_str());
    }
}

}  // namespace

RenderOptions render_options(const RenderSettings& settings, std::size_t renders_at_once) {
    RenderOptions options{.max_tile_edge = settings.max_tile_edge,
                          .intermediates = settings.intermediates,
                          .policy = settings.policy,
                          .on_failover = warn_of_failure,
                          .check_reach = settings.check_reach};
    if (settings.threads) {
        Device::set_threads(*settings.threads);
    }
    if (settings.device) {
        options.devices = Device::select(*settings.device);
    }
    if (settings.memory_limit != 0) {
        options.memory_limit = std::max<std::uint64_t>(settings.memory_limit / renders_at_once, 1);
    }
    return options;
}

ReadOptions read_options(const RenderSettings& settings, std::size_t files_at_once) {
    return {.raw = settings.raw,
            .memory_budget = memory_budget(settings.memory_limit) / files_at_once,
            .may_reduce = !settings.full_decode};
}

std::vector<Device> devices_for(const RenderOptions& options) {
    if (!options.devices.empty()) {
        return options.devices;
    }
    return Device::select(os::environment("POLYGLAZE_DEVICE").value_or("auto"));
}

void add_counters(RenderReport& total, const RenderReport& part) {
    total.programs_compiled += part.programs_compiled;
    total.kernel_seconds += part.kernel_seconds;
}

void print_report(const RenderReport& report) {
    fmt::print(stderr, "{}programs compiled: {}\n", report.explanation, report.programs_compiled);
}

Trace::Trace(const RenderSettings& settings, const FileSet& images) : file_(settings.trace_file) {
    if (!file_) {
        return;
    }
    if (const std::optional<std::string> image = images.find(*file_)) {
        throw usage_error("the trace would replace the image {}", *image);
    }
    start_trace();
}

void Trace::save() const {
    if (file_) {
        finish_trace(*file_);
    }
}

}  // namespace polyglaze::cli
