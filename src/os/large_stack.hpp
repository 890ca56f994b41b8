#pragma once

#include <functional>
#include <future>
#include <type_traits>

namespace polyglaze::os {

/// Runs `work`, which must not throw, on a stack of 64 MiB, and waits for it. So does a fork.
/// Raises `out_of_memory` if no thread can be started, or none that has a heap.
void run_on_large_stack(std::function<void()> work);

/// Returns the result of `work`, run on such a stack. Use it for work that recurses as deeply as
/// its input is nested, since the application's threads may have very small stacks.
template <class Work>
auto with_large_stack(Work work) {
    std::packaged_task<std::invoke_result_t<Work>()> task(std::move(work));
    run_on_large_stack(std::ref(task));
    return task.get_future().get();
}

}  // namespace polyglaze::os
