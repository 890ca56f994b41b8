#include "gil.hpp"

#include <atomic>
#include <chrono>
#include <thread>

namespace polyglaze::python {
namespace {

std::atomic<std::thread::id> exiting_thread;
std::atomic<int> callbacks_under_way = 0;

bool another_is_exiting() {
    const std::thread::id exiting = exiting_thread;
    return exiting != std::thread::id() && exiting != std::this_thread::get_id();
}

/// Blocks the thread forever. While it exits, Python before 3.14 ends a daemon thread that asks for
/// the GIL by unwinding its stack, which aborts the process if it passes through C++ frames. So we
/// catch the unwinding and sleep, as Python 3.14 does.
[[noreturn]] void sleep_until_exit() noexcept {
    while (true) {
        std::this_thread::sleep_for(std::chrono::hours(1));
    }
}

}  // namespace

void WithoutGil::call_back(const std::function<void()>& call) {
    std::exception_ptr failure;
    ++callbacks_under_way;
    if (!another_is_exiting()) {
        take_gil();
        try {
            call();
        } catch (const std::exception&) {
            failure = std::current_exception();
        } catch (...) {
            sleep_until_exit();
        }
        thread_ = PyEval_SaveThread();
    }
    --callbacks_under_way;
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void WithoutGil::take_gil() noexcept {
    try {
        PyEval_RestoreThread(thread_);
    } catch (...) {
        sleep_until_exit();
    }
}

void call_from_any_thread(const std::function<void()>& call) noexcept {
    ++callbacks_under_way;
    if (!another_is_exiting() && Py_IsInitialized() != 0) {
        try {
            const PyGILState_STATE before = PyGILState_Ensure();
            {
                const nanobind::error_scope pending_exception;
                call();
            }
            PyGILState_Release(before);
        } catch (...) {
            sleep_until_exit();
        }
    }
    --callbacks_under_way;
}

void end_callbacks() {
    exiting_thread = std::this_thread::get_id();
    const WithoutGil released;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    while (callbacks_under_way > 0 && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

bool is_abandoned_thread() {
    return another_is_exiting() && Py_IsInitialized() == 0;
}

}  // namespace polyglaze::python
