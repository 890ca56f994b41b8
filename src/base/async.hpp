#pragma once

#include <future>
#include <system_error>
#include <utility>

#include "base/fail.hpp"
#include "os/thread_start.hpp"

namespace polyglaze::base {

/// Does the work on a new thread. Raises `out_of_memory` if no thread can be started.
template <class Work>
auto start_async(Work work) {
    try {
        return std::async(std::launch::async, os::thread_function(std::move(work)));
    } catch (const std::system_error& error) {
        fail(ErrorCode::out_of_memory, "cannot start a thread: {}", error.what());
    }
}

}  // namespace polyglaze::base
