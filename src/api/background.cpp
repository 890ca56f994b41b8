#include "api/background.hpp"

#include <memory>
#include <utility>

#include "base/async.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::api {

std::future<void> run_in_background(std::function<void()> work, bool stays_here) {
    if (stays_here) {
        std::packaged_task<void()> task(std::move(work));
        task();
        return task.get_future();
    }
    auto on_thread = [work = std::move(work), exit_blocker = runtime::block_exit({})]() mutable {
        const auto until_the_work_ends = std::move(exit_blocker);
        until_the_work_ends->claim();
        work();
    };
    return base::start_async(std::move(on_thread));
}

}  // namespace polyglaze::api
