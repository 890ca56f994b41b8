#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace polyglaze::runtime {

/// A list that sheds its expired entries as it grows, at a constant cost on average. Safe from any
/// thread.
template <class T>
class WeakList {
public:
    void add(const std::shared_ptr<T>& entry) {
        const std::scoped_lock lock(mutex_);
        if (entries_.size() == entries_.capacity()) {
            std::erase_if(entries_, [](const std::weak_ptr<T>& old) { return old.expired(); });
            entries_.reserve(2 * entries_.size());
        }
        entries_.push_back(entry);
    }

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
    std::mutex mutex_;
    std::vector<std::weak_ptr<T>> entries_;
};

}  // namespace polyglaze::runtime
