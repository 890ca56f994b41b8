#include "api/render_options.hpp"

#include "api/candidates.hpp"
#include "api/internals.hpp"
#include "base/fail.hpp"

namespace polyglaze::api {
namespace {

void check(const RenderOptions& options) {
    if (options.max_tile_edge < 0) {
        base::fail(ErrorCode::invalid_argument, "a tile's edge cannot be {}",
                   options.max_tile_edge);
    }
    if (options.policy < Policy::balanced || options.policy > Policy::in_turn) {
        base::fail(ErrorCode::invalid_argument, "the policy is unknown");
    }
    image::checked(PixelFormat{options.intermediates});
    image::require_device_type(options.intermediates, "an image between passes");
}

RenderReport public_report(image::Report report) {
    return {.devices = Internals::wrap(report.devices),
            .passes = report.passes,
            .tiles = report.tiles,
            .programs_compiled = report.programs_compiled,
            .kernel_seconds = report.kernel_seconds,
            .explanation = std::move(report.explanation),
            .plans_made = report.plans_made};
}

}  // namespace

image::RenderSettings settings_from(const RenderOptions& options) {
    check(options);
    image::RenderSettings settings{
        .request = {options.max_tile_edge, options.memory_limit, options.fuse,
                    options.intermediates, options.report != nullptr, options.progress != nullptr},
        .named_devices = Internals::of(options.devices),
        .from_environment = [policy =
                                 options.policy] { return candidates_from_environment(policy); },
        .stop = options.stop,
        .poll = options.poll,
        .progress = options.progress,
        .checks_reach = options.check_reach};
    if (!options.devices.empty()) {
        settings.named_candidates = candidates_among(options.devices, options.policy);
    }
    if (options.on_failover) {
        settings.on_failover = [tell = options.on_failover](const runtime::DevicePtr& device,
                                                            const Error& error) {
            tell(Internals::wrap(device), error);
        };
    }
    if (options.report != nullptr) {
        settings.report = [wanted = options.report](image::Report report) {
            *wanted = public_report(std::move(report));
        };
    }
    return settings;
}

}  // namespace polyglaze::api
