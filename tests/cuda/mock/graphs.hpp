#pragma once

#include "work.hpp"

// What the capture of a stream needs of graphs.

namespace polyglaze::test::mock_cuda {

cuda::GraphHandle create_graph();
void destroy_graph(cuda::GraphHandle handle);

/// Adds a node that depends on the graph's latest.
void append_node(cuda::GraphHandle handle, Action action);

}  // namespace polyglaze::test::mock_cuda
