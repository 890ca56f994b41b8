#include "drivers/cuda/capture.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "drivers/cuda/commands.hpp"
#include "drivers/cuda/program/program.hpp"

namespace polyglaze::cuda {
namespace {

/// What a graph of the application's needs for as long as it, or a launch of it, exists.
struct GraphResources {
    std::map<const hal::Memory*, std::unique_ptr<Memory>> copies;  ///< By their originals.
    std::vector<std::shared_ptr<const Module>> modules;
};

/// The resources of destroyed graphs. CUDA tells of those on a thread that must not call it.
struct RetiredResources {
    std::mutex mutex;
    std::vector<std::unique_ptr<GraphResources>> resources;
};

RetiredResources& retired_resources() {
    static base::Immortal<RetiredResources> instance;
    return *instance;
}

void retire_resources(void* resources) {
    const std::scoped_lock lock(retired_resources().mutex);
    retired_resources().resources.emplace_back(static_cast<GraphResources*>(resources));
}

void give_to_graph(const Context& context, std::unique_ptr<GraphResources> resources,
                   GraphHandle graph) {
    UserObjectHandle object = nullptr;
    context.check(api().cuUserObjectCreate(&object, resources.get(), retire_resources, 1,
                                           user_object_no_destructor_sync),
                  "cuUserObjectCreate");
    std::ignore = resources.release();
    const Status status = api().cuGraphRetainUserObject(graph, object, 1, graph_user_object_move);
    if (status != Status::success) {
        api().cuUserObjectRelease(object, 1);
    }
    context.check(status, "cuGraphRetainUserObject");
}

void require_capturable(std::span<const hal::Command> commands, const Operands& operands) {
    const auto refuse = [](std::string_view reason) {
        base::fail(ErrorCode::invalid_argument, "the stream is capturing a graph, and {}", reason);
    };
    if (operands.streams().size() > 1) {
        refuse("some of the memory belongs to another stream");
    }
    for (const hal::Command& command : commands) {
        if (std::holds_alternative<hal::Upload>(command) ||
            std::holds_alternative<hal::Download>(command)) {
            refuse("a copy to or from the host cannot be captured");
        }
    }
    const std::span uses = operands.uses();
    for (auto use = uses.begin(); use != uses.end(); ++use) {
        const bool is_used_later =
            std::ranges::count(use + 1, uses.end(), use->memory, &Operands::Use::memory) > 0;
        if (use->is_written && !use->memory->stream() && !is_used_later) {
            refuse(
                "the work would leave its result in Polyglaze's own memory; capture a prepared "
                "pipeline that runs into your memory, while no trace is recorded");
        }
    }
}

/// Copies the memory that is ours. Only what the commands read before they write it needs contents.
void copy_own_memory(Streams& streams, const Operands& operands, hal::After after,
                     GraphResources& resources) {
    for (const auto& [memory, is_written] : operands.uses()) {
        if (memory->stream() || resources.copies.contains(memory)) {
            continue;
        }
        const std::unique_ptr<Memory>& copy = resources.copies[memory] =
            allocate_on_device(streams.context(), memory->size());
        if (!is_written) {
            const hal::Copy command{copy.get(), memory, {.row_bytes = memory->size()}};
            const auto put = [&](StreamHandle own) { enqueue(*streams.context(), own, command); };
            streams.issue({.own_stream = &FenceResources::uploads, .after = after}, put)->wait();
        }
    }
}

/// The caller takes a command's fence to stand for the work before that command too.
hal::FencePtr fence_after(Streams& streams, hal::After after) {
    if (after.empty()) {
        return streams.empty_fence();
    }
    return streams.issue(
        {.own_stream = &FenceResources::uploads, .after = after, .hints = {.awaited = true}},
        [](StreamHandle /*stream*/) {});
}

/// Returns the command as it works on the graph's copies.
hal::Command for_graph(hal::Command command, GraphResources& resources) {
    const auto copy_of = [&](hal::Memory* memory) -> hal::Memory* {
        const auto found = resources.copies.find(memory);
        return found == resources.copies.end() ? memory : found->second.get();
    };
    if (auto* copy = std::get_if<hal::Copy>(&command)) {
        return hal::Copy{copy_of(copy->to), copy_of(copy->from), copy->rows};
    }
    auto& launch = std::get<hal::Launch>(command);
    resources.modules.push_back(static_cast<const Program&>(*launch.program).module());
    for (hal::Argument& argument : launch.arguments) {
        if (Memory* memory = memory_in(argument)) {
            argument = copy_of(memory);
        }
    }
    return command;
}

}  // namespace

std::optional<Capture> capture_among(const Context& context,
                                     std::span<const StreamHandle> streams) {
    for (StreamHandle stream : streams) {
        Capture capture{stream};
        CaptureStatus status = CaptureStatus::none;
        context.check(api().cuStreamGetCaptureInfo(stream, &status, nullptr, &capture.graph,
                                                   nullptr, nullptr),
                      "cuStreamGetCaptureInfo");
        if (status == CaptureStatus::invalidated) {
            base::fail(ErrorCode::invalid_argument,
                       "the stream is capturing a graph, and an earlier error has ended that");
        }
        if (status == CaptureStatus::active) {
            return capture;
        }
    }
    return std::nullopt;
}

/// A graph cannot wait for work outside it. Our earlier work on the application's memory is in the
/// application's streams, so it is the application that orders its launch of the graph after that.
hal::FencePtr capture_commands(Streams& streams, const Capture& capture,
                               std::span<const hal::Command> commands, hal::After after) {
    const Operands operands(commands);
    require_capturable(commands, operands);
    free_retired_graph_resources();
    auto resources = std::make_unique<GraphResources>();
    copy_own_memory(streams, operands, after, *resources);
    std::vector<hal::Command> captured;
    for (const hal::Command& command : commands) {
        captured.push_back(for_graph(command, *resources));
    }
    give_to_graph(*streams.context(), std::move(resources), capture.graph);
    for (const hal::Command& command : captured) {
        enqueue(*streams.context(), capture.stream, command);
    }
    return fence_after(streams, after);
}

void free_retired_graph_resources() {
    std::vector<std::unique_ptr<GraphResources>> freed;
    const std::scoped_lock lock(retired_resources().mutex);
    freed.swap(retired_resources().resources);
}

}  // namespace polyglaze::cuda
