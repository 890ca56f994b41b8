#pragma once

#include "dispatch/status.hpp"
#include "runtime/scheduling/task.hpp"

namespace polyglaze::icd {

class Memory;

/// What a command does with the application's host memory, which the runtime does not track.
enum class HostUse { none, reads, writes };

/// What one clEnqueue call asks for, checked and ready for the scheduler.
struct Command {
    /// One task for the scheduler. Only a split launch has more than one.
    struct Subtask {
        runtime::Task task;
        std::vector<runtime::Access> accesses;
    };

    cl_command_type type = CL_COMMAND_MARKER;
    HostUse host_use = HostUse::none;
    std::vector<Subtask> subtasks;

    /// Keeps the memory objects alive until the scheduler knows of the work on them.
    base::SmallVector<std::shared_ptr<Memory>> operands;
};

}  // namespace polyglaze::icd
