#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

namespace polyglaze::python {

/// Lets other Python threads run for as long as it lives.
class WithoutGil {
public:
    WithoutGil() : thread_(PyEval_SaveThread()) {}
    ~WithoutGil() { take_gil(); }
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;

    /// Runs Python code meanwhile, on the same thread.
    template <class Call>
    void with_gil(const Call& call) {
        take_gil();
        try {
            call();
        } catch (const std::exception&) {
            thread_ = PyEval_SaveThread();
            throw;
        } catch (...) {
            sleep_until_exit();
        }
        thread_ = PyEval_SaveThread();
    }

private:
    /// At its exit, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding its
    /// stack. Through C++, that aborts the process. So the thread sleeps instead, as in 3.14.
    [[noreturn]] static void sleep_until_exit() noexcept {
        while (true) {
            std::this_thread::sleep_for(std::chrono::hours(1));
        }
    }

    void take_gil() noexcept {
        try {
            PyEval_RestoreThread(thread_);
        } catch (...) {
            sleep_until_exit();
        }
    }

    PyThreadState* thread_;
};

using ReleasesGil = nanobind::call_guard<WithoutGil>;

}  // namespace polyglaze::python
