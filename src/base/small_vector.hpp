#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>
#include <vector>

namespace polyglaze::base {

/// A vector that allocates only past `Few` elements, for the short lists that every launch makes.
/// Its elements must be cheap to make by default.
template <class T, std::size_t Few = 4>
class SmallVector {
public:
    using value_type = T;

    SmallVector() = default;
    SmallVector(std::initializer_list<T> elements) {
        std::ranges::copy(elements, std::back_inserter(*this));
    }

    std::size_t size() const { return many_.empty() ? count_ : many_.size(); }
    bool empty() const { return size() == 0; }

    T* begin() { return many_.empty() ? few_.data() : many_.data(); }
    const T* begin() const { return many_.empty() ? few_.data() : many_.data(); }
    T* end() { return begin() + size(); }
    const T* end() const { return begin() + size(); }

    T& operator[](std::size_t index) { return begin()[index]; }
    const T& operator[](std::size_t index) const { return begin()[index]; }
    const T& front() const { return *begin(); }
    const T& back() const { return *(end() - 1); }

    void push_back(T element) {
        if (count_ < Few) {
            few_[count_++] = std::move(element);
            return;
        }
        if (many_.empty()) {
            many_.assign(std::make_move_iterator(few_.begin()),
                         std::make_move_iterator(few_.end()));
        }
        many_.push_back(std::move(element));
    }

    void grow_to(std::size_t count, const T& filler = {}) {
        while (size() < count) {
            push_back(filler);
        }
    }

    bool operator==(const SmallVector& other) const { return std::ranges::equal(*this, other); }

private:
    std::array<T, Few> few_{};
    std::size_t count_ = 0;  // It stays at `Few` once they have moved to `many_`.
    std::vector<T> many_;
};

}  // namespace polyglaze::base
