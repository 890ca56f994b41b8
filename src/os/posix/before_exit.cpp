#include "os/before_exit.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace polyglaze::os {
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

/// Has the action run when this thread ends, if it is the main thread. `atexit` alone is too late:
/// a driver's compiler creates globals at any time, and the newest are destroyed first. But the
/// exiting thread's `thread_local` variables are destroyed before all globals. Other threads are
/// not watched, since the process may go on after they end.
bool watch_if_main_thread() {
    if (gettid() != getpid()) {
        return false;
    }
    thread_local const ThreadEnd end;
    return true;
}

// This runs on the thread that loads the library.
[[maybe_unused]] const bool is_watching_main_thread = watch_if_main_thread();

}  // namespace

void before_exit(void (*action)() noexcept) {
    exit_action = action;
    owning_process = getpid();
    static_cast<void>(
        std::atexit(run_exit_action));  // For an exit from a thread that is not watched.
}

}  // namespace polyglaze::os
