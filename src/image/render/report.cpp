#include "image/render/report.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace polyglaze::image {
namespace {

std::uint64_t tiles_of(const TileRunner& runner) {
    std::uint64_t tiles = 0;
    for (const TileRunner::PhaseCounts& counts : runner.phase_counts()) {
        tiles += counts.tiles;
    }
    return tiles;
}

void describe_work(const TileRunner& runner, std::string& text) {
    const Plan& plan = runner.plan();
    text += plan.is_tuned ? "schedule: found by tuning\n" : "";
    text += describe(plan.schedule, runner.graph());
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        base::append_line(text, "pass {}: {}; {:.3f} ms", index + 1,
                          describe(plan, runner.graph(), plan.passes[index]),
                          1000 * runner.kernel_seconds()[index]);
    }
    for (std::size_t index = 0; index < runner.tilings().size(); ++index) {
        const Tiling& tiling = runner.tilings()[index];
        const TileRunner::PhaseCounts& counts = runner.phase_counts()[index];
        std::string notes;
        if (counts.tiles_raced > 0) {
            notes += fmt::format("; raced another device for {}", counts.tiles_raced);
        }
        if (counts.halvings > 0) {
            notes += fmt::format("; halved {} times, as memory or time ran out", counts.halvings);
        }
        if (counts.tiles > 0) {
            base::append_line(text, "tiles: {} of {}x{} up to pass {}, at most {} in flight: {}{}",
                              counts.tiles, tiling.tile.width, tiling.tile.height,
                              plan.phases[index].steps.back().pass + 1, tiling.tiles_in_flight,
                              tiling.reason, notes);
        }
    }
    if (const std::uint64_t cuts = runner.pacer().cuts(); cuts > 0) {
        base::append_line(text, "time: tiles and launches were cut {} times, to keep each short",
                          cuts);
    }
}

}  // namespace

void add_to_report(const RenderDevices& devices, std::string_view reason, Report& report) {
    runtime::DeviceGroup& group = *devices.group();
    report.passes = devices.primary().plan().passes.size();
    std::string unused;
    for (std::size_t member = 0; member < group.size(); ++member) {
        const DeviceInfo& device = group.device(member)->info();
        const TileRunner* runner = devices.runner(member);
        const auto status = [&] { return group.describe_member(member, "megapixels"); };
        if (runner != nullptr) {
            report.programs_compiled += runner->compiled().programs_compiled;
            report.plans_made += runner->compiled().was_planned ? 1 : 0;
        }
        if (runner == nullptr || tiles_of(*runner) == 0) {
            base::append_line(unused, "unused: {} ({}): {}", device.id, device.name, status());
            continue;
        }
        const std::vector<double>& seconds = runner->kernel_seconds();
        if (const runtime::DevicePtr& used = group.device(member);
            std::ranges::count(report.devices, used) == 0) {
            report.devices.push_back(used);
        }
        report.tiles += tiles_of(*runner);
        report.kernel_seconds += std::accumulate(seconds.begin(), seconds.end(), 0.0);
        base::append_line(report.explanation, "device: {} ({}): {}{}", device.id, device.name,
                          reason, group.is_shared() ? "; " + status() : "");
        describe_work(*runner, report.explanation);
    }
    report.explanation += unused;
}

}  // namespace polyglaze::image
