#pragma once

#include <functional>
#include <memory>

#include "drivers/gl/session.hpp"

namespace polyglaze::gl {

/// Runs with the context current.
using Command = std::function<void(const Session&)>;

enum class Work {
    kernel,
    timed_kernel,
    transfer,  ///< It touches the host's memory, so someone will soon wait for it.
};

/// Where GL calls happen: on a thread of ours, or on the caller's. Commands run in the order in
/// which they are given, so no fence is ever needed between them.
class Context {
public:
    virtual ~Context() = default;

    /// Returns when the command has made its calls, and raises what it raised.
    virtual void call(const Command& command) = 0;

    /// The fence ends when the device has done the command's work.
    virtual hal::FencePtr queue(Command command, Work work) = 0;

    /// For deleting a name, from any thread at any time. Nothing runs in a context that is lost.
    virtual void defer(Command command) noexcept = 0;

    virtual Owner owner() const = 0;
    virtual bool lost() const = 0;

    /// Frees what is left, in a context that is not ours to destroy.
    virtual void close() = 0;

    /// No command runs after this.
    virtual void stop() noexcept = 0;
};

using ContextPtr = std::shared_ptr<Context>;

/// Runs a command, and tells when. Only waiting before and after it shows the device's time, which
/// is therefore done just for timed kernels and for a trace.
base::Interval run_timed(const Command& command, Work work, const Session& session);

/// A GL object of ours, or with no deleter the application's.
class Object {
public:
    using Deleter = void (*)(const Api&, GLuint);

    Object(ContextPtr context, GLuint name, Deleter deleter)
        : context_(std::move(context)), name_(name), deleter_(deleter) {}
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
