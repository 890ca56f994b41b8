#pragma once

#include "runtime/scheduling/task.hpp"
#include "status.hpp"

namespace polyglaze::icd {

class Memory;

/// What a command does with memory of the application's, which the runtime does not track.
enum class HostUse { none, reads, writes };

/// What one clEnqueue call asks for, checked and ready for the scheduler.
struct Command {
    /// Only a split launch has more than one.
    struct Piece {
        runtime::Task task;
        std::vector<runtime::Access> accesses;
    };

    cl_command_type type = CL_COMMAND_MARKER;
    HostUse host_use = HostUse::none;
    std::vector<Piece> pieces;

    /// They must not go before the scheduler knows of the work on them.
    base::SmallVector<std::shared_ptr<Memory>> operands;
};

}  // namespace polyglaze::icd
