#pragma once

#include "image/codegen/bind_pass.hpp"

// The arguments of the kernels that slide a window, and how their work is cut among work groups.

namespace polyglaze::image {

/// The part of `bind_parameters` that is about a pass's sliding window.
void bind_window(const PassKernel::Window& kernel, const Graph& graph, const Pass& pass,
                 compute::KernelArguments& arguments);

/// `bind_area` for a pass in which a window slides.
std::array<std::uint64_t, 3> bind_window_area(const PassKernel::Window& kernel, const Graph& graph,
                                              const Pass& pass, const Rect& area,
                                              compute::KernelArguments& arguments);

}  // namespace polyglaze::image
