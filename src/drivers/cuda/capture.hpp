#pragma once

#include <optional>
#include <span>

#include "drivers/cuda/streams.hpp"

// Adding commands to a graph that the application is capturing from one of its streams.

namespace polyglaze::cuda {

struct Capture {
    StreamHandle stream = nullptr;
    GraphHandle graph = nullptr;
};

/// Returns the capture that one of the streams is in, if any is. The context must be current.
std::optional<Capture> capture_among(const Context& context, std::span<const StreamHandle> streams);

/// Adds the commands to the graph, and returns a fence that ends with `after`, since nothing runs
/// now.
///
/// The application may launch the graph at any later time, so the graph gets its own copy of all
/// memory of ours that the commands use, and keeps their kernels. Raises `invalid_argument`, and
/// adds nothing, if the commands would leave a result anywhere but in the application's memory.
hal::FencePtr capture_commands(Streams& streams, const Capture& capture,
                               std::span<const hal::Command> commands, hal::After after);

/// Frees what was kept for graphs that have been destroyed.
void free_retired_graph_resources();

}  // namespace polyglaze::cuda
