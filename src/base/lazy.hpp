#pragma once

#include <atomic>
#include <memory>

namespace polyglaze::base {

/// A process-wide object that is made on first use, and like an `Immortal` never destroyed. Unlike
/// the initialization of a static variable this holds no lock, so a child that is forked meanwhile
/// makes its own. Threads that race each make one, and all but the first are discarded.
template <class T>
class Lazy {
public:
    /// `make` returns a `std::unique_ptr<T>`.
    template <class Make>
    T& get(const Make& make) {
        T* present = object_.load(std::memory_order_acquire);
        if (present != nullptr) {
            return *present;
        }
        std::unique_ptr<T> made = make();
        return object_.compare_exchange_strong(present, made.get()) ? *made.release() : *present;
    }

    T& get() {
        return get([] { return std::make_unique<T>(); });
    }

    /// Has the next `get` make another object. The present one stays valid.
    void forget() noexcept { object_ = nullptr; }

private:
    std::atomic<T*> object_ = nullptr;
};

}  // namespace polyglaze::base
