#include "drivers/vulkan/commands/housekeeper.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/fail.hpp"
#include "os/thread_start.hpp"

namespace polyglaze::vulkan {

Housekeeper::Housekeeper(std::function<Chore(Chore)> work) : work_(std::move(work)) {
    try {
        thread_ = std::thread(os::thread_function([this] { run(); }));
    } catch (const std::system_error& error) {
        base::fail(ErrorCode::out_of_memory, "a thread cannot be started: {}", error.what());
    }
}

Housekeeper::~Housekeeper() {
    {
        const std::scoped_lock lock(mutex_);
        is_stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void Housekeeper::request(Chore chore) {
    if (due_ >= chore) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    due_ = std::max(due_.load(), chore);
    changed_.notify_one();
}

void Housekeeper::run() {
    constexpr std::chrono::microseconds retiring_period(10'000);
    std::unique_lock lock(mutex_);
    while (!is_stopping_) {
        const Chore chore = due_;
        const auto has_changed = [&] { return is_stopping_ || due_ != chore; };
        if (chore == Chore::none) {
            changed_.wait(lock, has_changed);
            continue;
        }
        const auto period = chore == Chore::submitting ? submit_period : retiring_period;
        if (changed_.wait_for(lock, period, has_changed)) {
            continue;
        }
        // This is cleared first, so that no request is lost that comes during the work.
        due_ = Chore::none;
        lock.unlock();
        request(work_(chore));
        lock.lock();
    }
}

}  // namespace polyglaze::vulkan
