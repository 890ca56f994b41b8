#pragma once

#include <nanobind/nanobind.h>

#include <functional>

namespace polyglaze::python {

/// Releases the GIL for as long as it lives, so that other Python threads can run.
class WithoutGil {
public:
    WithoutGil() : thread_(PyEval_SaveThread()) {}
    ~WithoutGil() { take_gil(); }
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;

    /// Takes the GIL back on the same thread, for the duration of `call`. Once Python has begun to
    /// exit, `call` is skipped on every thread but the one that is exiting.
    void call_back(const std::function<void()>& call);

private:
    void take_gil() noexcept;

    PyThreadState* thread_;
};

using ReleasesGil = nanobind::call_guard<WithoutGil>;

/// Calls `call`, which must not throw, with the GIL. The thread may have the GIL already, or be
/// unknown to Python. Once Python has begun to exit, the call may be skipped.
void call_from_any_thread(const std::function<void()>& call) noexcept;

/// Lets running callbacks finish, and prevents new ones. It is registered with `atexit`: a daemon
/// thread that Python stopped inside a callback would never finish its render, and the library's
/// exit handler waits for renders.
void end_callbacks();

/// Whether this is a daemon thread that Python will never run again.
bool is_abandoned_thread();

}  // namespace polyglaze::python
