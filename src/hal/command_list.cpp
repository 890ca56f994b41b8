#include "hal/command_list.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "hal/driver.hpp"

namespace polyglaze::hal {
namespace {

bool fits(const Argument& argument, const ArgumentLayout& layout) {
    using Kind = ArgumentLayout::Kind;
    switch (layout.kind) {
        case Kind::unknown: return true;
        case Kind::constant:
        case Kind::value: return std::holds_alternative<std::span<const std::byte>>(argument);
        case Kind::sampler: return std::holds_alternative<Sampler>(argument);
        case Kind::local_memory: return std::holds_alternative<LocalMemory>(argument);
        default:
            return std::holds_alternative<Memory*>(argument) ||
                   std::holds_alternative<Binding>(argument);
    }
}

void require_fit(const Program& program, std::span<const Argument> arguments, std::size_t targets) {
    const ProgramLayout& layout = program.layout();
    const bool arguments_fit =
        layout.arguments.empty() || std::ranges::equal(arguments, layout.arguments, fits);
    if (!arguments_fit || targets != layout.targets) {
        base::fail(ErrorCode::internal, "a command does not fit the layout of its program");
    }
}

/// Queues a command through the device's function for its kind.
struct SingleCall {
    Device& device;
    After after;
    ReplayHints hints;

    FencePtr operator()(const Launch& launch) const {
        Grid grid = launch.grid;
        grid.timed = hints.timed;
        grid.awaited = hints.awaited;
        return device.launch(*launch.program, launch.arguments, grid, after);
    }

    FencePtr operator()(const Draw& draw) const {
        Viewport viewport = draw.viewport;
        viewport.timed = hints.timed;
        return device.draw(*draw.program, draw.arguments, draw.targets, viewport, after);
    }

    FencePtr operator()(const Upload& upload) const {
        return device.upload(*upload.to, upload.from, upload.region, after);
    }

    FencePtr operator()(const Download& download) const {
        return device.download(download.to, *download.from, download.region, after);
    }

    FencePtr operator()(const Copy& copy) const {
        return device.copy(*copy.to, *copy.from, copy.rows, after);
    }
};

}  // namespace

CommandList::CommandList(Device& device, std::vector<Command> commands)
    : device_(device), commands_(std::move(commands)) {
    if (commands_.empty()) {
        base::fail(ErrorCode::internal, "a command list is empty");
    }
    for (const Command& command : commands_) {
        if (const auto* launch = std::get_if<Launch>(&command)) {
            require_fit(*launch->program, launch->arguments, 0);
        } else if (const auto* draw = std::get_if<Draw>(&command)) {
            require_fit(*draw->program, draw->arguments, draw->targets.size());
        }
    }
}

/// Each command follows the fence of the one before, so the last fence stands for all.
FencePtr CommandList::replay(After after, ReplayHints hints) {
    FencePtr previous;
    try {
        for (const Command& command : commands_) {
            const bool is_last = &command == &commands_.back();
            const SingleCall call{device_, previous ? After(&previous, 1) : after,
                                  is_last ? hints : ReplayHints{.awaited = false}};
            previous = std::visit(call, command);
        }
    } catch (const Error&) {
        // The caller gets no fence, and may free the memory that the earlier commands use.
        if (previous) {
            previous->wait();
        }
        throw;
    }
    return previous;
}

}  // namespace polyglaze::hal
