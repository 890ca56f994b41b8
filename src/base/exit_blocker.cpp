#include "base/exit_blocker.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/immortal.hpp"

namespace polyglaze::base {
namespace {

struct Errands {
    std::mutex mutex;
    std::condition_variable one_ended;
    std::map<std::uint64_t, std::thread::id> unfinished;
    std::uint64_t begun = 0;
};

Errands& errands() {
    static Immortal<Errands> instance;
    return *instance;
}

}  // namespace

ExitBlocker::ExitBlocker(std::thread::id thread) {
    Errands& all = errands();
    const std::scoped_lock lock(all.mutex);
    number_ = all.begun++;
    all.unfinished[number_] = thread;
}

ExitBlocker::~ExitBlocker() {
    Errands& all = errands();
    const std::scoped_lock lock(all.mutex);
    all.unfinished.erase(number_);
    all.one_ended.notify_all();
}

void ExitBlocker::claim() const {
    Errands& all = errands();
    const std::scoped_lock lock(all.mutex);
    all.unfinished[number_] = std::this_thread::get_id();
}

void ExitBlocker::wait_for_earlier(std::chrono::steady_clock::time_point deadline) {
    Errands& all = errands();
    std::unique_lock lock(all.mutex);
    const auto is_awaited = [begun = all.begun](const auto& errand) {
        return errand.first < begun && errand.second != std::this_thread::get_id();
    };
    all.one_ended.wait_until(lock, deadline,
                             [&] { return std::ranges::none_of(all.unfinished, is_awaited); });
}

}  // namespace polyglaze::base
