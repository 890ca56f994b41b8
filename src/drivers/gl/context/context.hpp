#pragma once

#include <functional>
#include <memory>

#include "drivers/gl/session.hpp"

// The place where GL calls happen: a thread of ours, or the caller's thread.

namespace polyglaze::gl {

class Batch;

/// What some queued commands do, which decides how their fence behaves.
struct Work {
    bool computes = false;   ///< A launch, a draw or a copy.
    bool transfers = false;  ///< It touches the host's memory, so somebody will soon wait for it.
    bool timed = false;      ///< As in `hal::Grid`.
};

/// Runs commands and functions in the order in which it is given them, so they need no fences
/// between them.
class Context {
public:
    /// Runs with the GL context current.
    using Function = std::function<void(const Session&)>;

    /// Appends commands to a batch. Made from a `std::cref`, it allocates nothing.
    using Encoder = std::function<void(Batch&)>;

    virtual ~Context() = default;

    /// Returns when the function has returned, and raises what the function raised. It may raise an
    /// error that GL reports afterwards, so the function must give its objects to an owner.
    virtual void call(const Function& function) = 0;

    /// Queues the commands that `encode` appends, in one hand-over. The fence ends when the device
    /// has done them all.
    virtual hal::FencePtr queue(const Encoder& encode, Work work) = 0;

    /// Runs the function at a later time, to delete an object. It may be called from any thread at
    /// any time. In a context that is lost, the function never runs.
    virtual void defer(Function function) noexcept = 0;

    virtual Owner owner() const = 0;
    virtual bool lost() const = 0;

    /// Ends all fences. In the application's context, it also deletes our remaining objects.
    virtual void close() = 0;

    /// Nothing runs after this.
    virtual void stop() noexcept = 0;
};

using ContextPtr = std::shared_ptr<Context>;

/// Owns the name of a GL object. Without a deleter, the object is the application's.
class Object {
public:
    using Deleter = void (*)(const Api&, GLuint);

    Object(ContextPtr context, GLuint name, Deleter deleter)
        : context_(std::move(context)), name_(name), deleter_(deleter) {}

    /// Defers the deletion, since the context may not be current on this thread.
    ~Object();

    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;

    void disown() { deleter_ = nullptr; }

    GLuint name() const { return name_; }
    Context& context() const { return *context_; }

private:
    ContextPtr context_;
    GLuint name_;
    Deleter deleter_;
};

}  // namespace polyglaze::gl
