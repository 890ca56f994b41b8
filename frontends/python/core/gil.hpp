#pragma once

#include <nanobind/nanobind.h>

#include <functional>

namespace polyglaze::python {

/// Lets other Python threads run for as long as it lives.
class WithoutGil {
public:
    WithoutGil() : thread_(PyEval_SaveThread()) {}
    ~WithoutGil() { take_gil(); }
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;

    /// Runs Python code meanwhile, on the same thread. Once Python has begun to exit, it does so
    /// only on the thread that is exiting.
    void call_back(const std::function<void()>& call);

private:
    void take_gil() noexcept;

    PyThreadState* thread_;
};

using ReleasesGil = nanobind::call_guard<WithoutGil>;

/// For `atexit`. A daemon thread that Python stopped in a callback would never end its render, for
/// which the library's own exit waits. So this lets the callbacks under way end, and starts no
/// more.
void end_callbacks();

/// Whether this is a daemon thread that Python will never run again.
bool is_left_behind();

}  // namespace polyglaze::python
