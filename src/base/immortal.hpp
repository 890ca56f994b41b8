#pragma once

#include <utility>

namespace polyglaze::base {

/// Holds a process-wide object that is never destroyed. At exit, drivers shut down in an order that
/// we do not control, and the application's own globals may still hold our handles.
template <class T>
class Immortal {
public:
    template <class... Args>
    explicit Immortal(Args&&... args) : value_(std::forward<Args>(args)...) {}
    ~Immortal() {}  // NOLINT(modernize-use-equals-default): a union's member is left alive

    Immortal(const Immortal&) = delete;
    Immortal& operator=(const Immortal&) = delete;

    T& operator*() { return value_; }
    T* operator->() { return &value_; }

private:
    union {
        T value_;
    };
};

}  // namespace polyglaze::base
