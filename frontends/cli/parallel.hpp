#pragma once

#include <cstddef>
#include <future>
#include <vector>

namespace polyglaze::cli {

/// Calls `work(index)` on `count` threads at once. When all have ended, it raises the first error.
template <class Work>
void run_on_threads(std::size_t count, const Work& work) {
    std::vector<std::future<void>> threads;
    threads.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
        threads.push_back(std::async(std::launch::async, [&work, index] { work(index); }));
    }
    for (std::future<void>& thread : threads) {
        thread.get();
    }
}

}  // namespace polyglaze::cli
