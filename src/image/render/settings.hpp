#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "image/render/render_request.hpp"
#include "runtime/placement/device_group.hpp"

// The public `RenderOptions` and `RenderReport`, which document these, in the engine's own types.

namespace polyglaze::image {

struct Report {
    std::vector<runtime::DevicePtr> devices;
    std::uint64_t passes = 0;
    std::uint64_t tiles = 0;
    std::uint64_t programs_compiled = 0;
    std::uint64_t plans_made = 0;
    double kernel_seconds = 0;
    std::string explanation;
};

struct RenderSettings {
    RenderRequest::Options request;

    /// The devices that the caller has named, and those of them that may share the work.
    std::vector<runtime::DevicePtr> named_devices;
    runtime::Candidates named_candidates;

    /// Gives the devices that the environment selects, if it does. Selecting may start drivers, so
    /// this is called only if no device is named and no surface decides.
    std::function<std::optional<runtime::Candidates>()> from_environment;

    std::stop_token stop;
    std::function<void()> poll;
    std::function<void(double)> progress;
    std::function<void(const runtime::DevicePtr&, const Error&)> on_failover;
    std::function<void(Report)> report;  ///< If set, `request.is_timed` must be too.
    bool checks_reach = false;
};

/// Whether the caller may want to stop a render.
inline bool can_be_stopped(const RenderSettings& settings) {
    return settings.stop.stop_possible() || settings.poll;
}

}  // namespace polyglaze::image
