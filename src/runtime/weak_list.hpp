#pragma once

#include <memory>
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

}  // namespace polyglaze::runtime
