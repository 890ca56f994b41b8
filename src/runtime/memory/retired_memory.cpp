#include "runtime/memory/retired_memory.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "base/lazy.hpp"
#include "polyglaze/error.hpp"
#include "runtime/scheduling/worker_pool.hpp"

namespace polyglaze::runtime {
namespace {

/// Memory that waits to be destroyed. Its fences are polled, and not waited for. One blocked queue
/// then holds up no other's memory, and a steady series of renders wakes no thread.
class RetiredList {
public:
    void add(RetiredMemory memory) {
        auto entry = std::make_shared<Entry>(std::move(memory));
        if (entry->has_ended()) {
            return;
        }
        release_oldest_that_ended();
        std::unique_lock lock(mutex_);
        entries_.push_back(std::move(entry));
        if (!std::exchange(is_polling_, true)) {
            lock.unlock();
            start_polling();
        }
    }

    void finish_on(const Device& device) {
        for (const EntryPtr& entry : snapshot()) {
            if (entry->memory.device.get() == &device) {
                std::ranges::for_each(entry->work, wait_ignoring_errors, &Hazard::work);
                remove(entry);
            }
        }
    }

    void finish(std::chrono::steady_clock::time_point deadline) {
        poller_.wait_until_idle(deadline);
    }

private:
    static constexpr std::chrono::milliseconds between_polls{5};

    /// Whoever drops the last reference destroys the memory, and must hold no lock.
    struct Entry {
        explicit Entry(RetiredMemory retired) : memory(std::move(retired)) {
            memory.allocation->collect_hazards({.writes = true}, work);
        }

        bool has_ended() const { return std::ranges::all_of(work, poll_for_end, &Hazard::work); }

        RetiredMemory memory;
        Hazards work;
    };
    using EntryPtr = std::shared_ptr<const Entry>;

    std::deque<EntryPtr> snapshot() {
        const std::scoped_lock lock(mutex_);
        return entries_;
    }

    EntryPtr oldest() {
        const std::scoped_lock lock(mutex_);
        return entries_.empty() ? nullptr : entries_.front();
    }

    void remove(const EntryPtr& entry) {
        const std::scoped_lock lock(mutex_);
        if (const auto found = std::ranges::find(entries_, entry); found != entries_.end()) {
            entries_.erase(found);
        }
    }

    /// Gives the application its memory back sooner than the next poll would.
    void release_oldest_that_ended() {
        for (EntryPtr entry = oldest(); entry && entry->has_ended(); entry = oldest()) {
            remove(entry);
        }
    }

    void start_polling() {
        try {
            poller_.post(this, [this] { poll_until_empty(); });
        } catch (const Error&) {
            poll_until_empty();  // No thread can be started.
        }
    }

    void poll_until_empty() {
        for (bool goes_on = true; goes_on;) {
            std::this_thread::sleep_for(between_polls);
            for (const EntryPtr& entry : snapshot()) {
                if (entry->has_ended()) {
                    remove(entry);
                }
            }
            const std::scoped_lock lock(mutex_);
            goes_on = is_polling_ = !entries_.empty();
        }
    }

    std::mutex mutex_;
    std::deque<EntryPtr> entries_;
    bool is_polling_ = false;
    WorkerPool poller_{1};

    // A forked child leaves the memory to its parent.
    os::ForkGuard fork_guard_{&mutex_, [this] { os::abandon(entries_, is_polling_); }};
};

RetiredList& retired_list() {
    static base::Lazy<RetiredList> list;
    return list.get();
}

}  // namespace

void release_after_work(RetiredMemory memory) noexcept {
    if (memory.allocation && !memory.allocation->is_forbidden()) {
        retired_list().add(std::move(memory));
    }
}

void finish_releases_on(const Device& device) {
    retired_list().finish_on(device);
}

void finish_releases(std::chrono::steady_clock::time_point deadline) {
    retired_list().finish(deadline);
}

}  // namespace polyglaze::runtime
