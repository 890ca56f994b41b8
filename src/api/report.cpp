#include "api/report.hpp"

#include <algorithm>
#include <numeric>

#include "api/internals.hpp"
#include "base/text.hpp"

namespace polyglaze::api {
namespace {

std::uint64_t tiles_of(const image::TileRunner& runner) {
    std::uint64_t tiles = 0;
    for (const image::TileRunner::Record& record : runner.records()) {
        tiles += record.tiles;
    }
    return tiles;
}

void describe_work(const image::TileRunner& runner, std::string& text) {
    const image::Plan& plan = runner.plan();
    text += image::describe(plan.schedule, runner.graph());
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        base::append_line(text, "pass {}: {}; {:.3f} ms", index + 1,
                          image::describe(plan, runner.graph(), plan.passes[index]),
                          1000 * runner.kernel_seconds()[index]);
    }
    for (std::size_t index = 0; index < runner.tilings().size(); ++index) {
        const image::Tiling& phase = runner.tilings()[index];
        const image::TileRunner::Record& record = runner.records()[index];
        std::string notes;
        if (record.taken_over > 0) {
            notes += fmt::format("; raced another device for {}", record.taken_over);
        }
        if (record.shrinkings > 0) {
            notes += fmt::format("; halved {} times, as memory ran out", record.shrinkings);
        }
        if (record.tiles > 0) {
            base::append_line(text, "tiles: {} of {}x{} up to pass {}, at most {} in flight: {}{}",
                              record.tiles, phase.tile.width, phase.tile.height,
                              plan.phases[index].steps.back().pass + 1, phase.tiles_in_flight,
                              phase.reason, notes);
        }
    }
}

}  // namespace

void add_report_on(const image::RenderDevices& crew, std::string_view reason,
                   RenderReport& report) {
    runtime::DeviceGroup& team = *crew.team();
    report.passes = crew.lead().plan().passes.size();
    std::string unused;
    for (std::size_t member = 0; member < team.size(); ++member) {
        const DeviceInfo& device = team.device(member)->info();
        const image::TileRunner* runner = crew.runner(member);
        const auto remark = [&] { return team.describe_member(member, "megapixels"); };
        if (runner != nullptr) {
            report.programs_compiled += runner->programs_compiled();
            report.plans_made += runner->was_planned() ? 1 : 0;
        }
        if (runner == nullptr || tiles_of(*runner) == 0) {
            base::append_line(unused, "unused: {} ({}): {}", device.id, device.name, remark());
            continue;
        }
        const std::vector<double>& seconds = runner->kernel_seconds();
        if (const Device handle = Internals::wrap(team.device(member));
            std::ranges::count(report.devices, handle) == 0) {
            report.devices.push_back(handle);
        }
        report.tiles += tiles_of(*runner);
        report.kernel_seconds += std::accumulate(seconds.begin(), seconds.end(), 0.0);
        base::append_line(report.explanation, "device: {} ({}): {}{}", device.id, device.name,
                          reason, team.is_shared() ? "; " + remark() : "");
        describe_work(*runner, report.explanation);
    }
    report.explanation += unused;
}

}  // namespace polyglaze::api
