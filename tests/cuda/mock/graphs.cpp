// Graphs, and the user objects that they keep.

#include "graphs.hpp"

#include <algorithm>
#include <span>

#include "base/immortal.hpp"
#include "kernels.hpp"
#include "streams.hpp"

namespace polyglaze::test::mock_cuda {
namespace {

using cuda::GraphExecHandle;
using cuda::GraphHandle;
using cuda::GraphNodeHandle;
using cuda::UserObjectHandle;

/// An executable graph is a copy of one of these.
struct Graph {
    struct Node {
        GraphNodeHandle handle = nullptr;
        Action action;
        std::vector<std::size_t> dependencies;
    };

    std::size_t index_of(GraphNodeHandle handle) const {
        const auto found = std::ranges::find(nodes, handle, &Node::handle);
        require(found != nodes.end());
        return found - nodes.begin();
    }

    std::vector<Node> nodes;
    std::vector<std::shared_ptr<void>> user_objects;
    WorkPtr latest_launch;
};

/// The references that the application holds. The last owner of `object` destroys it.
struct UserObject {
    std::shared_ptr<void> object;
    unsigned references = 0;
};

struct Graphs {
    Handles<Graph> created{"graphs"};
    Handles<Graph> executables{"executables"};
    Handles<UserObject> user_objects{"user objects"};
    std::uintptr_t node_count = 0;
};

Graphs& graphs() {
    static base::Immortal<Graphs> instance;
    return *instance;
}

GraphNodeHandle add_node(Graph& graph, Action action, std::vector<std::size_t> dependencies) {
    auto* const handle =
        reinterpret_cast<GraphNodeHandle>(++graphs().node_count);  // NOLINT(*-int-to-ptr)
    graph.nodes.push_back({handle, std::move(action), std::move(dependencies)});
    return handle;
}

void release(UserObjectHandle handle, unsigned references) {
    unsigned& held = graphs().user_objects.at(handle)->references;
    require(references <= held);
    held -= references;
    if (held == 0) {
        graphs().user_objects.remove(handle);
    }
}

/// Nodes that do not depend on each other run in the reverse of their order.
void launch(Graph& graph, Stream& stream) {
    const WorkPtr start = append(stream, {}, {graph.latest_launch});
    std::vector<WorkPtr> works;
    for (const Graph::Node& node : graph.nodes) {
        std::vector<WorkPtr> dependencies{start};
        for (const std::size_t index : node.dependencies) {
            dependencies.push_back(works[index]);
        }
        works.push_back(queue_work(*stream.context, node.action, std::move(dependencies)));
    }
    graph.latest_launch = append(
        stream, [kept = graph.user_objects] {}, std::move(works));
}

}  // namespace

GraphHandle create_graph() {
    GraphHandle handle = nullptr;
    graphs().created.add(&handle, std::make_shared<Graph>());
    return handle;
}

void destroy_graph(GraphHandle handle) {
    graphs().created.remove(handle);
}

void append_node(GraphHandle handle, Action action) {
    Graph& graph = *graphs().created.at(handle);
    std::vector<std::size_t> dependencies;
    if (!graph.nodes.empty()) {
        dependencies.push_back(graph.nodes.size() - 1);
    }
    add_node(graph, std::move(action), std::move(dependencies));
}

MOCK_CUDA_FUNCTION cuGraphCreate(GraphHandle* handle, unsigned /*flags*/) {
    return guarded([&] {
        begin_call();
        *handle = create_graph();
    });
}

MOCK_CUDA_FUNCTION cuGraphDestroy(GraphHandle handle) {
    return guarded([&] { destroy_graph(handle); });
}

MOCK_CUDA_FUNCTION cuGraphAddKernelNode(GraphNodeHandle* node, GraphHandle handle,
                                        const GraphNodeHandle* dependencies, std::size_t count,
                                        const cuda::KernelNode* kernel) {
    return guarded([&] {
        begin_call();
        Graph& graph = *graphs().created.at(handle);
        std::vector<std::size_t> indices;
        for (GraphNodeHandle dependency : std::span(dependencies, count)) {
            indices.push_back(graph.index_of(dependency));
        }
        *node = add_node(graph, prepare_launch(*kernel), std::move(indices));
    });
}

MOCK_CUDA_FUNCTION cuGraphInstantiateWithFlags(GraphExecHandle* executable, GraphHandle handle,
                                               std::uint64_t /*flags*/) {
    return guarded([&] {
        begin_call(Call::allocation);
        graphs().executables.add(executable, std::make_shared<Graph>(*graphs().created.at(handle)));
    });
}

MOCK_CUDA_FUNCTION cuGraphExecKernelNodeSetParams(GraphExecHandle executable, GraphNodeHandle node,
                                                  const cuda::KernelNode* kernel) {
    return guarded([&] {
        begin_call();
        Graph& graph = *graphs().executables.at(executable);
        graph.nodes[graph.index_of(node)].action = prepare_launch(*kernel);
    });
}

MOCK_CUDA_FUNCTION cuGraphExecDestroy(GraphExecHandle executable) {
    return guarded([&] { graphs().executables.remove(executable); });
}

MOCK_CUDA_FUNCTION cuGraphLaunch(GraphExecHandle executable, cuda::StreamHandle handle) {
    return guarded([&] {
        const bool fails = begin_call(Call::launch);
        Stream& stream = stream_at(handle);
        require_not_capturing(stream);
        if (fails) {
            enqueue(stream, {}, true);
        }
        launch(*graphs().executables.at(executable), stream);
        ++counter("graph launches");
    });
}

MOCK_CUDA_FUNCTION cuUserObjectCreate(UserObjectHandle* handle, void* data, void (*destroy)(void*),
                                      unsigned references, unsigned flags) {
    return guarded([&] {
        begin_call();
        require(references > 0 && flags == cuda::user_object_no_destructor_sync);
        graphs().user_objects.add(
            handle, std::make_shared<UserObject>(UserObject{{data, destroy}, references}));
    });
}

MOCK_CUDA_FUNCTION cuUserObjectRelease(UserObjectHandle handle, unsigned references) {
    return guarded([&] { release(handle, references); });
}

MOCK_CUDA_FUNCTION cuGraphRetainUserObject(GraphHandle graph, UserObjectHandle handle,
                                           unsigned references, unsigned flags) {
    return guarded([&] {
        begin_call();
        graphs().created.at(graph)->user_objects.push_back(
            graphs().user_objects.at(handle)->object);
        if ((flags & cuda::graph_user_object_move) != 0) {
            release(handle, references);
        }
    });
}

}  // namespace polyglaze::test::mock_cuda
