#pragma once

#include "dispatch/status.hpp"
#include "runtime/scheduling/task.hpp"

namespace polyglaze::icd {

class Memory;

/// What a command does with the application's host memory, which the runtime does not track.
enum class HostUse { none, reads, writes };

/// The worker threads of the platform's host tasks. If the application adopts one of our contexts
/// into the library, then the library's host tasks wait for ours, and must not use up our threads.
inline constexpr char host_thread_group = 0;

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
