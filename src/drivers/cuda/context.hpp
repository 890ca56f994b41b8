#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <utility>

#include "drivers/cuda/api.hpp"

// A device's primary context, and the ownership of objects in it.

namespace polyglaze::cuda {

/// A reference to the primary context, which CUDA's runtime and so PyTorch, CuPy and JAX use too.
/// Safe from any thread.
class Context {
public:
    /// Makes the context current while it lives, and then restores the thread's own. It also allows
    /// the thread the calls that CUDA forbids by default while any thread captures a graph.
    class Scope {
    public:
        explicit Scope(const Context& context) noexcept;
        ~Scope();

        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        ContextHandle previous_ = nullptr;
        bool has_switched_ = false;
        CaptureMode previous_mode_ = CaptureMode::relaxed;
    };

    explicit Context(Ordinal device);
    ~Context();

    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    Ordinal device() const { return device_; }
    ContextHandle handle() const { return handle_; }

    /// Raises the error for a status other than success. `call` names what returned it.
    void check(Status status, std::string_view call) const {
        if (status != Status::success) {
            fail(status, call);
        }
    }

    /// Whether a call has reported an error after which CUDA refuses all work in the context.
    bool is_lost() const { return is_lost_; }

    /// For a failure that leaves a gap in work which has been accepted already.
    void note_loss() const { is_lost_ = true; }

private:
    [[noreturn]] void fail(Status status, std::string_view call) const;

    Ordinal device_;
    ContextHandle handle_ = nullptr;
    mutable std::atomic<bool> is_lost_ = false;
};

using ContextPtr = std::shared_ptr<const Context>;

/// Owns an object of a context, and keeps that context. `Destroy` is a member of `Api`.
template <class Handle, auto Destroy>
class Owned {
public:
    Owned() = default;

    /// Calls `create(&handle)` in the context. `call` names that function for an error.
    template <class Create>
    Owned(ContextPtr context, std::string_view call, const Create& create)
        : context_(std::move(context)) {
        const Context::Scope scope(*context_);
        context_->check(create(&handle_), call);
    }

    Owned(Owned&& other) noexcept = default;

    Owned& operator=(Owned&& other) noexcept {
        std::swap(context_, other.context_);
        std::swap(handle_, other.handle_);
        return *this;
    }

    ~Owned() {
        if (context_) {
            const Context::Scope scope(*context_);
            (api().*Destroy)(handle_);
        }
    }

    explicit operator bool() const { return context_ != nullptr; }
    Handle get() const { return handle_; }

private:
    ContextPtr context_;  // Null if nothing is owned.
    Handle handle_{};
};

}  // namespace polyglaze::cuda
