#pragma once

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "hal/command.hpp"
#include "hal/fence.hpp"

// A sequence of commands that is recorded once and replayed many times.

namespace polyglaze::hal {

class Device;

/// What the caller will do with the fence of a replay. These replace the flags of the same names in
/// the commands' grids and viewports.
struct ReplayHints {
    bool timed = false;
    bool awaited = true;
};

/// Made by `Device::record`. The kinds of the commands, their programs and the number of their
/// arguments are fixed. Every other operand may be changed between replays: memory, values, grids,
/// viewports, regions and host pointers.
///
/// The list owns nothing that its commands point to. One thread at a time may use it. It may be
/// destroyed after its device, but not replayed.
///
/// This class replays through the device's ordinary functions, so it works on any driver. A driver
/// that can hand over the whole list at once derives from it.
class CommandList {
public:
    /// Raises `internal` if the arguments of a command do not fit its program's layout. Memory and
    /// values may still be null or empty.
    CommandList(Device& device, std::vector<Command> commands);
    virtual ~CommandList() = default;

    CommandList(const CommandList&) = delete;
    CommandList& operator=(const CommandList&) = delete;

    std::span<const Command> commands() const { return commands_; }

    /// Gives access to one command, as in `list.at<Launch>(0).grid = grid`.
    template <class Kind>
    Kind& at(std::size_t index) {
        return std::get<Kind>(commands_.at(index));
    }

    /// Queues the commands, to run one after the other once `after` has ended, and returns one
    /// fence for all. It copies the operands, so the list may be changed as soon as it returns. It
    /// allocates nothing on the heap once it is warm.
    ///
    /// On a device whose `uploads_read_early`, an upload must not read what a download of the same
    /// replay writes. If this raises an error, the commands that were queued before it have ended.
    /// The fence's timing covers at least the last command, and all if the driver can tell.
    virtual FencePtr replay(After after = {}, ReplayHints hints = {});

private:
    Device& device_;
    std::vector<Command> commands_;
};

}  // namespace polyglaze::hal
