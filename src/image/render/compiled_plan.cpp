#include "image/render/compiled_plan.hpp"

#include <future>

#include "image/codegen/build_pass.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// Drivers' compilers take much memory.
constexpr std::size_t most_builds_at_once = 8;

CompiledPlan::ReadyPass make_ready(const Plan& plan, const Graph& graph, const Pass& pass,
                                   const runtime::DevicePtr& device) {
    const auto layout = std::make_shared<const PassKernel>(describe_kernel(plan, graph, pass));
    const auto generate = [&] { return build_pass(*layout); };
    try {
        return {layout,
                {runtime::cache(), device, layout->identity(), generate, pass.name(graph)},
                make_arguments(*layout)};
    } catch (const Error& error) {
        base::fail_within(pass.name(graph), error);
    }
}

/// They build side by side, on as many threads as can be had.
std::vector<CompiledPlan::ReadyPass> make_all_ready(const Plan& plan, const Graph& graph,
                                                    const runtime::DevicePtr& device) {
    std::vector<CompiledPlan::ReadyPass> ready;
    while (ready.size() < plan.passes.size()) {
        std::vector<std::future<CompiledPlan::ReadyPass>> builds;
        for (std::size_t index = ready.size();
             index < plan.passes.size() && builds.size() < most_builds_at_once; ++index) {
            const bool stays = builds.empty() || device->info().needs_callers_thread;
            const auto policy =
                stays ? std::launch::deferred : std::launch::deferred | std::launch::async;
            builds.push_back(std::async(policy, [&, index] {
                return make_ready(plan, graph, plan.passes[index], device);
            }));
        }
        for (auto& build : builds) {
            ready.push_back(build.get());
        }
    }
    return ready;
}

}  // namespace

CompiledPlan prepare(const RenderRequest& brief, const runtime::DevicePtr& device,
                     std::size_t peers) {
    using Passes = std::vector<CompiledPlan::ReadyPass>;
    const Graph& graph = *brief.graph();
    TileLimits limits = brief.limits_for(*device);
    limits.peers = peers;
    const RenderRequest::CachedPlan cached = brief.plan_for(*device);
    CompiledPlan own{cached.plan, make_tilings(*cached.plan, graph, device->info(), limits)};
    const auto build = [&]() -> runtime::Cache::Made<Passes> {
        own.was_planned = true;
        return {std::make_shared<Passes>(make_all_ready(*own.plan, graph, device))};
    };
    own.passes =
        *runtime::cache().get<Passes>({"kernels" + cached.key, device->serial()}, build, nullptr);
    for (std::size_t index = 0; index < own.passes.size(); ++index) {
        auto& [layout, kernel, arguments] = own.passes[index];
        bind_parameters(*layout, *own.plan, graph, own.plan->passes[index], arguments);
        own.programs_compiled += own.was_planned && kernel.was_compiled() ? 1 : 0;
    }
    return own;
}

}  // namespace polyglaze::image
