#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "base/object_pool.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::runtime {

/// A list of weak references. It drops the expired ones as it grows, at a constant average cost.
/// Safe from any thread.
template <class T>
class WeakList {
public:
    void add(const std::shared_ptr<T>& entry) {
        const std::scoped_lock lock(mutex_);
        const auto is_expired = [](const std::weak_ptr<T>& old) { return old.expired(); };
        const auto latest = entries_.end() - std::min(std::ssize(entries_), always_swept);
        entries_.erase(std::remove_if(latest, entries_.end(), is_expired), entries_.end());
        if (entries_.size() >= sweep_threshold_) {
            base::erase_if(entries_, is_expired);
            sweep_threshold_ = least_sweep_threshold + 2 * entries_.size();
        }
        entries_.push_back(entry);
    }

    /// Returns the objects that are still alive.
    std::vector<std::shared_ptr<T>> living() {
        std::vector<std::shared_ptr<T>> found;
        const std::scoped_lock lock(mutex_);
        for (const std::weak_ptr<T>& weak : entries_) {
            if (std::shared_ptr<T> entry = weak.lock()) {
                found.push_back(std::move(entry));
            }
        }
        return found;
    }

private:
    // It is low because a weak reference keeps its object's memory from being reused.
    static constexpr std::size_t least_sweep_threshold = 4;
    // So many of the latest entries are swept each time. Otherwise a loop of short-lived objects
    // would hold on to as many as there are long-lived ones.
    static constexpr std::ptrdiff_t always_swept = 8;

    std::mutex mutex_;
    base::PooledVector<std::weak_ptr<T>, 32> entries_;
    std::size_t sweep_threshold_ = least_sweep_threshold;
    os::ForkGuard fork_guard_{&mutex_};
};

}  // namespace polyglaze::runtime
