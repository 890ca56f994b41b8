#pragma once

#include <functional>
#include <future>

namespace polyglaze::api {

/// Does the work on a new thread, which an exit of the process waits for. With `stays_here`, as for
/// an adopted GL context, it is done on this thread before the call returns. Either way the future
/// has the work's error.
std::future<void> run_in_background(std::function<void()> work, bool stays_here);

}  // namespace polyglaze::api
