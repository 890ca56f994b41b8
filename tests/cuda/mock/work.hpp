#pragma once

#include <chrono>

#include "state.hpp"

// Work that waits to be run, and what it depends on.

namespace polyglaze::test::mock_cuda {

/// What a command does when it runs.
using Action = std::function<void()>;

struct Work;
using WorkPtr = std::shared_ptr<Work>;

struct Work {
    Context* context = nullptr;
    Action action;  ///< Empty for work that only joins others.
    std::vector<WorkPtr> dependencies;
    bool was_polled = false;
    bool has_ended = false;
    std::chrono::steady_clock::time_point end_time;
};

/// Null dependencies are left out.
WorkPtr queue_work(Context& context, Action action, std::vector<WorkPtr> dependencies);

/// Blocks the host until the work, which may be null, has ended. Raises the error of a lost
/// context.
void wait_for(const WorkPtr& work);

/// Raises `not_ready` unless the work has ended. A second poll makes it end.
void poll(const WorkPtr& work);

/// All of a context's work that has not ended.
std::vector<WorkPtr> pending_work_of(const Context& context);

void discard_work_of(const Context& context);

}  // namespace polyglaze::test::mock_cuda
