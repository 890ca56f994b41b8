#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace polyglaze::runtime {

/// Appends to a list that sheds its expired entries as it grows, at a constant cost on average.
template <class T>
void append_and_prune(std::vector<std::weak_ptr<T>>& list, const std::shared_ptr<T>& entry) {
    if (list.size() == list.capacity()) {
        std::erase_if(list, [](const std::weak_ptr<T>& old) { return old.expired(); });
        list.reserve(2 * list.size());
    }
    list.push_back(entry);
}

/// Such a list, safe from any thread.
template <class T>
class WeakList {
public:
    void add(const std::shared_ptr<T>& entry) {
        const std::scoped_lock lock(mutex_);
        append_and_prune(entries_, entry);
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
