#include "drivers/cuda/command_list.hpp"

#include <algorithm>

#include "drivers/cuda/capture.hpp"
#include "drivers/cuda/commands.hpp"
#include "drivers/cuda/program/kernel_launch.hpp"

namespace polyglaze::cuda {
namespace {

bool is_launch(const hal::Command& command) {
    return std::holds_alternative<hal::Launch>(command);
}

KernelLaunch launch_in(const hal::Command& command) {
    const auto& launch = std::get<hal::Launch>(command);
    return {*launch.program, launch.arguments, launch.grid};
}

}  // namespace

KernelGraph::KernelGraph(const ContextPtr& context, std::span<const hal::Command> launches)
    : graph_(context, "cuGraphCreate",
             [](GraphHandle* graph) { return api().cuGraphCreate(graph, 0); }) {
    for (const hal::Command& command : launches) {
        const GraphNodeHandle* previous = nodes_.empty() ? nullptr : &nodes_.back().handle;
        Node node{launch_in(command)};
        context->check(api().cuGraphAddKernelNode(&node.handle, graph_.get(), previous,
                                                  previous != nullptr ? 1 : 0,
                                                  KernelLaunch::Call(node.launch).node()),
                       "cuGraphAddKernelNode");
        nodes_.push_back(std::move(node));
    }
    executable_ = {context, "cuGraphInstantiate", [&](GraphExecHandle* executable) {
                       return api().cuGraphInstantiateWithFlags(executable, graph_.get(), 0);
                   }};
}

void KernelGraph::enqueue(const Context& context, StreamHandle stream,
                          std::span<const hal::Command> launches) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        Node& node = nodes_[index];
        const KernelLaunch launch = launch_in(launches[index]);
        if (launch != node.launch) {
            context.check(api().cuGraphExecKernelNodeSetParams(executable_.get(), node.handle,
                                                               KernelLaunch::Call(launch).node()),
                          "cuGraphExecKernelNodeSetParams");
            node.launch = launch;
        }
    }
    context.check(api().cuGraphLaunch(executable_.get(), stream), "cuGraphLaunch");
}

CommandList::CommandList(hal::Device& device, Streams& streams, std::vector<hal::Command> recorded)
    : hal::CommandList(device, std::move(recorded)), streams_(streams) {
    const auto first = std::ranges::find_if(commands(), is_launch);
    launches_ = {first, std::find_if_not(first, commands().end(), is_launch)};
}

hal::FencePtr CommandList::replay(hal::After after, hal::ReplayHints hints) {
    const Context& context = *streams_.context();
    const Context::Scope scope(context);
    const Operands operands(commands());
    if (const std::optional<Capture> capture = capture_among(context, operands.streams())) {
        return capture_commands(streams_, *capture, commands(), after);
    }
    if (launches_.size() > 1 && !graph_) {
        graph_.emplace(streams_.context(), launches_);  // Only now are the operands known.
    }
    return streams_.issue(
        {&FenceResources::kernels, operands.uses(), operands.streams(), after, hints},
        [this](StreamHandle stream) { enqueue_all(stream); });
}

void CommandList::enqueue_all(StreamHandle stream) {
    const Context& context = *streams_.context();
    for (std::span rest = commands(); !rest.empty();) {
        if (graph_ && rest.data() == launches_.data()) {
            graph_->enqueue(context, stream, launches_);
            rest = rest.subspan(launches_.size());
        } else {
            enqueue(context, stream, rest.front());
            rest = rest.subspan(1);
        }
    }
}

}  // namespace polyglaze::cuda
