#include "image/render/compiled_plan.hpp"

#include <future>

#include "base/archive.hpp"
#include "image/plan/graph_shape.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// Drivers' compilers take much memory.
constexpr std::size_t most_builds_at_once = 8;

/// The graph that its plan points into may be gone. `shape` knows where the pointers went.
struct KeptPreparation {
    CompiledPlan preparation;
    GraphShape shape;
};

CompiledPlan::ReadyPass make_ready(const Plan& plan, const Pass& pass,
                                   const runtime::DevicePtr& device) {
    Shell shell = write_shell(plan, pass);
    try {
        return {{runtime::cache(), device, shell.shader, pass.name()}, std::move(shell.arguments)};
    } catch (const Error& error) {
        base::fail_within(pass.name(), error);
    }
}

/// They build side by side, on as many threads as can be had.
std::vector<CompiledPlan::ReadyPass> make_all_ready(const Plan& plan,
                                                    const runtime::DevicePtr& device) {
    std::vector<CompiledPlan::ReadyPass> ready;
    while (ready.size() < plan.passes.size()) {
        std::vector<std::future<CompiledPlan::ReadyPass>> builds;
        for (std::size_t index = ready.size();
             index < plan.passes.size() && builds.size() < most_builds_at_once; ++index) {
            const bool stays = builds.empty() || device->info().needs_callers_thread;
            const auto policy =
                stays ? std::launch::deferred : std::launch::deferred | std::launch::async;
            builds.push_back(std::async(
                policy, [&, index] { return make_ready(plan, plan.passes[index], device); }));
        }
        for (auto& build : builds) {
            ready.push_back(build.get());
        }
    }
    return ready;
}

CompiledPlan prepare_afresh(const RenderRequest& brief, const runtime::DevicePtr& device,
                            const TileLimits& limits) {
    CompiledPlan fresh{brief.plan_for(*device)};
    fresh.phases = make_phases(fresh.plan, device->info(), limits);
    fresh.passes = make_all_ready(fresh.plan, device);
    return fresh;
}

}  // namespace

CompiledPlan prepare(const RenderRequest& brief, const runtime::DevicePtr& device,
                     std::size_t peers) {
    TileLimits limits = brief.limits_for(*device);
    limits.peers = peers;
    const GraphShape shape(brief.root());
    bool was_planned = false;
    const auto make = [&]() -> runtime::Cache::Made<KeptPreparation> {
        was_planned = true;
        return {std::make_shared<KeptPreparation>(
            KeptPreparation{prepare_afresh(brief, device, limits), shape})};
    };
    const runtime::Cache::Key key{
        base::pack(shape.identity(), brief.identity(), limits.max_edge, limits.memory, peers),
        device->serial()};
    const auto kept = runtime::cache().get<KeptPreparation>(key, make, nullptr);

    CompiledPlan own = kept->preparation;
    kept->shape.redirect(own.plan, shape);
    own.was_planned = was_planned;
    for (std::size_t index = 0; index < own.passes.size(); ++index) {
        bind_parameters(own.plan.passes[index], own.passes[index].arguments);
        own.programs_compiled += was_planned && own.passes[index].kernel.was_compiled() ? 1 : 0;
    }
    return own;
}

}  // namespace polyglaze::image
