#include "work.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/immortal.hpp"
#include "controls.hpp"

namespace polyglaze::test::mock_cuda {
namespace {

/// A GPU's queue is finite too.
constexpr std::size_t max_pending = 1 << 14;

std::atomic<bool> holds_work = false;

std::set<WorkPtr>& pending() {
    static base::Immortal<std::set<WorkPtr>> all;
    return *all;
}

void end(const WorkPtr& work) {
    work->has_ended = true;
    work->end_time = std::chrono::steady_clock::now();
    work->action = nullptr;
    work->dependencies.clear();
    pending().erase(work);
    --counter("pending");
}

void run_alone(const WorkPtr& work) {
    Status& error = work->context->sticky_error;
    try {
        if (work->action && error == Status::success) {
            work->action();
        }
    } catch (const Failure& failure) {
        error = failure.status;
    }
    end(work);
}

/// The dependencies that were named last run first.
void run_with_dependencies(const WorkPtr& goal) {
    for (std::vector<WorkPtr> stack{goal}; !stack.empty();) {
        const WorkPtr work = stack.back();
        if (work->dependencies.empty()) {
            stack.pop_back();
            if (!work->has_ended) {
                run_alone(work);
            }
        } else {
            stack.push_back(std::move(work->dependencies.back()));
            work->dependencies.pop_back();
        }
    }
}

void require_healthy(const Context& context) {
    require(context.sticky_error == Status::success, context.sticky_error);
}

}  // namespace

WorkPtr queue_work(Context& context, Action action, std::vector<WorkPtr> dependencies) {
    std::erase(dependencies, nullptr);
    auto work = std::make_shared<Work>(Work{&context, std::move(action), std::move(dependencies)});
    pending().insert(work);
    ++counter("pending");
    if (pending().size() > max_pending) {
        run_with_dependencies(work);
    }
    return work;
}

void wait_for(const WorkPtr& work) {
    ++counter("waits");
    if (work) {
        run_with_dependencies(work);
        require_healthy(*work->context);
    }
}

void poll(const WorkPtr& work) {
    if (!work) {
        return;
    }
    if (std::exchange(work->was_polled, true) && !holds_work) {
        run_with_dependencies(work);
    }
    require_healthy(*work->context);
    require(work->has_ended, Status::not_ready);
}

std::vector<WorkPtr> pending_work_of(const Context& context) {
    std::vector<WorkPtr> found;
    std::ranges::copy_if(pending(), std::back_inserter(found),
                         [&](const WorkPtr& work) { return work->context == &context; });
    return found;
}

void discard_work_of(const Context& context) {
    std::ranges::for_each(pending_work_of(context), end);
}

}  // namespace polyglaze::test::mock_cuda

void mock_cuda_hold(int is_held) {
    polyglaze::test::mock_cuda::holds_work = is_held != 0;
}
