#pragma once

#include "image/codegen/bind_pass.hpp"
#include "image/render/render_request.hpp"

namespace polyglaze::image {

/// All that a device needs for a render but the pixels: the plan, the tiling and the kernels.
struct CompiledPlan {
    struct ReadyPass {
        std::shared_ptr<const PassKernel> layout;
        compute::BuiltKernel kernel;
        compute::KernelArguments arguments;
    };

    std::shared_ptr<const Plan> plan;
    std::vector<Tiling> tilings;
    std::vector<ReadyPass> passes;
    bool was_planned = false;  ///< If not, that of an earlier render served.
    std::uint64_t programs_compiled = 0;
};

/// Graphs of one shape share the plan and the kernels, through the cache.
/// `peers` is as in `TileLimits`.
CompiledPlan prepare(const RenderRequest& brief, const runtime::DevicePtr& device,
                     std::size_t peers);

}  // namespace polyglaze::image
