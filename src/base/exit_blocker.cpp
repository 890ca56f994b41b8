#include "base/exit_blocker.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/lazy.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::base {
namespace {

struct Blockers {
    std::mutex mutex;
    std::condition_variable one_ended;
    std::map<std::uint64_t, std::thread::id> unfinished;
    std::uint64_t begun = 0;
    os::ForkGuard fork_guard{&mutex, [this] { os::abandon(one_ended, unfinished); }};
};

Blockers& blockers() {
    static Lazy<Blockers> instance;
    return instance.get();
}

}  // namespace

ExitBlocker::ExitBlocker(std::thread::id thread) {
    Blockers& all = blockers();
    const std::scoped_lock lock(all.mutex);
    number_ = all.begun++;
    all.unfinished[number_] = thread;
}

ExitBlocker::~ExitBlocker() {
    Blockers& all = blockers();
    const std::scoped_lock lock(all.mutex);
    all.unfinished.erase(number_);
    all.one_ended.notify_all();
}

void ExitBlocker::claim() const {
    Blockers& all = blockers();
    const std::scoped_lock lock(all.mutex);
    all.unfinished[number_] = std::this_thread::get_id();
}

void ExitBlocker::wait_for_earlier(std::chrono::steady_clock::time_point deadline) {
    Blockers& all = blockers();
    std::unique_lock lock(all.mutex);
    const auto is_awaited = [begun = all.begun](const auto& blocker) {
        return blocker.first < begun && blocker.second != std::this_thread::get_id();
    };
    all.one_ended.wait_until(lock, deadline,
                             [&] { return std::ranges::none_of(all.unfinished, is_awaited); });
}

}  // namespace polyglaze::base
