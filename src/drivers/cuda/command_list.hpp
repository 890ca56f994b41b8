#pragma once

#include <optional>
#include <span>
#include <vector>

#include "drivers/cuda/program/kernel_launch.hpp"
#include "drivers/cuda/streams.hpp"
#include "hal/driver.hpp"

namespace polyglaze::cuda {

/// A chain of launches as a CUDA graph, which one call starts.
class KernelGraph {
public:
    /// All the commands must be launches. The context must be current for both functions.
    KernelGraph(const ContextPtr& context, std::span<const hal::Command> launches);

    /// Updates the nodes whose launches have changed, and starts the graph.
    void enqueue(const Context& context, StreamHandle stream,
                 std::span<const hal::Command> launches);

private:
    struct Node {
        KernelLaunch launch;
        GraphNodeHandle handle = nullptr;
    };

    Owned<GraphHandle, &Api::cuGraphDestroy> graph_;
    Owned<GraphExecHandle, &Api::cuGraphExecDestroy> executable_;
    std::vector<Node> nodes_;
};

/// Replays into one stream. The launches between its transfers are a graph, if there are several.
class CommandList final : public hal::CommandList {
public:
    CommandList(hal::Device& device, Streams& streams, std::vector<hal::Command> recorded);

    hal::FencePtr replay(hal::After after, hal::ReplayHints hints) override;

private:
    void enqueue_all(StreamHandle stream);

    Streams& streams_;
    std::span<const hal::Command> launches_;  // The first run of launches among the commands.
    std::optional<KernelGraph> graph_;
};

}  // namespace polyglaze::cuda
