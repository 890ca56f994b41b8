#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "image/codegen/bind_pass.hpp"
#include "image/render/render_request.hpp"

namespace polyglaze::image {

/// One pass of a plan, built for a device.
struct CompiledPass {
    PassKernel layout;
    compute::BuiltKernel kernel;

    /// The kernel's measured speed, which all renders that use it share. 0 until it is known.
    std::shared_ptr<std::atomic<double>> seconds_per_operation =
        std::make_shared<std::atomic<double>>(0);
};

/// All that a device needs for a render but the pixels: the plan, its tilings and its kernels.
/// Graphs of one shape share the plan and the kernels, through the cache.
struct CompiledPlan {
    std::shared_ptr<const Plan> plan;
    std::shared_ptr<const std::vector<CompiledPass>> passes;
    std::vector<Tiling> tilings;
    PlanStorage storage;
    std::uint64_t memory_budget = 0;  ///< On the device.
    bool was_planned = false;         ///< If not, an earlier render's plan served.
    std::uint64_t programs_compiled = 0;

    /// New arguments for a pass, with the graph's parameters already in their slots.
    compute::KernelArguments arguments_for(std::size_t pass, const Graph& graph) const;

    /// Completes a pass's arguments so that it computes `area`, and returns what to launch it over.
    /// `buffers` has an entry for each stored image. Allocates nothing.
    compute::LaunchExtent bind_tile(std::size_t pass, const Graph& graph, const Rect& area,
                                    std::span<const TileBuffer> buffers,
                                    compute::KernelArguments& arguments) const;
};

/// `planned` is the request's plan for the device.
CompiledPlan compile_plan(const RenderRequest& request, RenderRequest::DevicePlan planned,
                          const runtime::DevicePtr& device);

/// Whether `compile_plan` would return at once, without waiting for a compiler.
bool is_compiled(const RenderRequest& request, const RenderRequest::DevicePlan& planned,
                 const runtime::Device& device);

}  // namespace polyglaze::image
