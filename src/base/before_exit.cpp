#include "base/before_exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace polyglaze::base {
namespace {

std::atomic<void (*)() noexcept> exit_action = nullptr;
std::atomic<pid_t> owning_process = 0;

void run_exit_action() noexcept {
    if (owning_process == getpid()) {
        exit_action.load()();
    }
}

struct ThreadEnd {
    ~ThreadEnd() { run_exit_action(); }
};

/// `atexit` alone is too late: a driver's compiler makes globals at any time, and the newest are
/// destroyed first. But the exiting thread's own variables go before them all.
bool watch_this_thread() {
    thread_local const ThreadEnd end;
    return true;
}

// The thread that loads the library is nearly always the one that ends the process.
[[maybe_unused]] const bool watching_loading_thread = watch_this_thread();

}  // namespace

void before_exit(void (*action)() noexcept) {
    exit_action = action;
    owning_process = getpid();
    static_cast<void>(std::atexit(run_exit_action));  // For an exit from any other thread.
}

}  // namespace polyglaze::base
