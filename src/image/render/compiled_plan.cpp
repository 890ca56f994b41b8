#include "image/render/compiled_plan.hpp"

#include <algorithm>
#include <future>

#include "base/async.hpp"
#include "image/codegen/build_pass.hpp"
#include "image/plan/heuristics.hpp"
#include "os/resource_limits.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

using CompiledPasses = std::vector<CompiledPass>;

/// Each build has a large stack, and drivers' compilers take much memory. Some crash without it.
std::size_t max_builds_at_once() {
    constexpr std::uint64_t memory_for_each = 256 << 20;
    return std::clamp<std::uint64_t>(os::available_memory() / memory_for_each, 1, 8);
}

CompiledPass compile_pass(const Plan& plan, const Graph& graph, const Pass& pass,
                          const runtime::DevicePtr& device) {
    const PassKernel layout = describe_kernel(plan, graph, pass);
    const auto generate = [&] { return build_pass(layout); };
    try {
        return {layout, {runtime::cache(), device, layout.identity(), generate, pass.name(graph)}};
    } catch (const Error& error) {
        base::fail_within(pass.name(graph), error);
    }
}

/// Builds the passes in batches. This thread takes the first of each batch, and other threads take
/// the rest.
CompiledPasses compile_passes(const Plan& plan, const Graph& graph,
                              const runtime::DevicePtr& device) {
    const bool is_serial = plan.passes.size() == 1 || device->info().needs_callers_thread;
    const std::size_t batch = is_serial ? 1 : max_builds_at_once();
    const auto compile = [&](std::size_t pass) {
        return compile_pass(plan, graph, plan.passes[pass], device);
    };
    CompiledPasses compiled;
    for (std::size_t first = 0; first < plan.passes.size(); first += batch) {
        const std::size_t end = std::min(first + batch, plan.passes.size());
        std::vector<std::future<CompiledPass>> others;
        for (std::size_t pass = first + 1; pass < end; ++pass) {
            others.push_back(base::start_async([&, pass] { return compile(pass); }));
        }
        compiled.push_back(compile(first));
        for (std::future<CompiledPass>& other : others) {
            compiled.push_back(other.get());
        }
    }
    return compiled;
}

runtime::Cache::Key key_of_kernels(const RenderRequest::DevicePlan& planned,
                                   const runtime::Device& device) {
    return {"kernels" + planned.key, device.serial()};
}

/// Takes the kernels from the cache, or builds them.
CompiledPlan with_kernels(const Graph& graph, RenderRequest::DevicePlan planned,
                          const runtime::DevicePtr& device) {
    CompiledPlan compiled{.plan = std::move(planned.fitted.plan),
                          .tilings = std::move(planned.fitted.tilings),
                          .storage = std::move(planned.fitted.storage),
                          .memory_budget = planned.memory_budget};
    const auto build = [&]() -> runtime::Cache::Made<CompiledPasses> {
        auto passes =
            std::make_shared<CompiledPasses>(compile_passes(*compiled.plan, graph, device));
        compiled.was_planned = true;
        compiled.programs_compiled = std::ranges::count_if(
            *passes, [](const CompiledPass& pass) { return pass.kernel.was_compiled(); });
        return {std::move(passes)};
    };
    compiled.passes =
        runtime::cache().get<CompiledPasses>(key_of_kernels(planned, *device), build, nullptr);
    return compiled;
}

/// Launches each pass on one pixel of zeros, and waits. Passes that need more than plain tile
/// buffers are left out.
void warm_up(const CompiledPlan& compiled, const Graph& graph, const runtime::Device& device) {
    const Plan& plan = *compiled.plan;
    const Rect pixel = Rect::of({1, 1});
    std::vector<TileBuffer> buffers(plan.images.size());
    const auto make_buffer = [&](ImageId image) {
        const Packing& packing = plan.images[image].packing;
        buffers[image] = make_tile_buffer(packing, pixel);
        fill_with_zeros(buffers[image].buffer, packing.bytes(pixel.size()));
    };
    const auto is_plain = [&](ImageId image) {
        const Packing& packing = plan.images[image].packing;
        return packing.storage == packing_on(device.info(), packing).storage;
    };
    const auto is_plain_input = [&](const Pass::Input& input) {
        return is_plain(input.image) && !plan.pages(input);
    };
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        const Pass& pass = plan.passes[index];
        if (!is_plain(pass.output) || !std::ranges::all_of(pass.inputs, is_plain_input)) {
            continue;
        }
        std::ranges::for_each(pass.inputs, make_buffer, &Pass::Input::image);
        make_buffer(pass.output);
        compute::KernelArguments arguments = compiled.arguments_for(index, graph);
        const auto extent = compiled.bind_tile(index, graph, pixel, buffers, arguments);
        (*compiled.passes)[index].kernel.submit(runtime::scheduler(), arguments, extent).wait();
    }
}

}  // namespace

compute::KernelArguments CompiledPlan::arguments_for(std::size_t pass, const Graph& graph) const {
    const PassKernel& layout = (*passes)[pass].layout;
    compute::KernelArguments arguments = make_arguments(layout);
    bind_parameters(layout, *plan, graph, plan->passes[pass], arguments);
    return arguments;
}

compute::LaunchExtent CompiledPlan::bind_tile(std::size_t pass, const Graph& graph,
                                              const Rect& area, std::span<const TileBuffer> buffers,
                                              compute::KernelArguments& arguments) const {
    const auto& [layout, kernel, speed] = (*passes)[pass];
    const Pass& planned = plan->passes[pass];
    for (std::size_t input = 0; input < planned.inputs.size(); ++input) {
        const ImageId image = planned.inputs[input].image;
        bind_image(layout.inputs[input], plan->images[image].packing, buffers[image], arguments);
    }
    const Packing& packing = plan->images[planned.output].packing;
    bind_image(layout.output, packing, buffers[planned.output], arguments);
    if (layout.draws()) {
        return viewport_of(buffers[planned.output], packing, area);
    }
    return kernel.grid(bind_area(layout, graph, planned, area, arguments));
}

CompiledPlan compile_plan(const RenderRequest& request, RenderRequest::DevicePlan planned,
                          const runtime::DevicePtr& device) {
    const Graph& graph = *request.graph();
    CompiledPlan compiled = with_kernels(graph, std::move(planned), device);
    const auto needs_much_of_host = [](const Tiling& tiling) {
        return tiling.host_bytes > heuristics::negligible_host_bytes;
    };
    if (compiled.was_planned && std::ranges::any_of(compiled.tilings, needs_much_of_host)) {
        // A driver's compiler may keep hundreds of MiB, so fit the plan to the memory that is left.
        const std::uint64_t programs_compiled = compiled.programs_compiled;
        compiled = with_kernels(graph, request.plan_for(*device), device);
        compiled.was_planned = true;
        compiled.programs_compiled += programs_compiled;
    }
    if (request.options().warms_up) {
        warm_up(compiled, graph, *device);
    }
    return compiled;
}

bool is_compiled(const RenderRequest& request, const RenderRequest::DevicePlan& planned,
                 const runtime::Device& device) {
    return !request.options().warms_up &&
           runtime::cache().is_ready(key_of_kernels(planned, device));
}

}  // namespace polyglaze::image
