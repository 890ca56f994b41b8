#pragma once

#include "cuda/interpreter/launch.hpp"
#include "state.hpp"

namespace polyglaze::test::mock_cuda {

/// Allocates memory on the current context's device, and fills it with garbage.
ptx::Allocation allocate_on_device(std::size_t bytes);

void free_allocation(Address address);

/// The allocation at an address, if the context's kernels may access it, or else an empty one.
ptx::Allocation allocation_for_kernel(const Context& context, Address address);

}  // namespace polyglaze::test::mock_cuda
