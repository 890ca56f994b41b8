#pragma once

#include "work.hpp"

namespace polyglaze::test::mock_cuda {

/// Checks a launch in the current context, copies its parameters, and returns what runs it.
Action prepare_launch(const cuda::KernelNode& node);

}  // namespace polyglaze::test::mock_cuda
