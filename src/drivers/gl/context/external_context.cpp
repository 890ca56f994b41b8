#include "drivers/gl/context/external_context.hpp"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "drivers/gl/context/batch.hpp"

namespace polyglaze::gl {
namespace {

/// Recognizes a group of contexts that share their objects, by a shader with a unique source. GL
/// cannot tell which context is current, and in the wrong one our names would refer to the
/// application's objects.
class ShareGroupMarker {
public:
    explicit ShareGroupMarker(const Api& gl)
        : gl_(gl), shader_(gl.CreateShader(GL_VERTEX_SHADER)), source_(unique_source()) {
        const char* text = source_.c_str();
        gl.ShaderSource(shader_, 1, &text, nullptr);
    }

    /// Whether the current context belongs to the group.
    bool is_visible() const {
        if (gl_.GetString(GL_VERSION) == nullptr || gl_.IsShader(shader_) != GL_TRUE) {
            return false;
        }
        std::array<char, 64> found{};
        gl_.GetShaderSource(shader_, found.size(), nullptr, found.data());
        return source_ == found.data();
    }

    void remove() const { gl_.DeleteShader(shader_); }

private:
    static std::string unique_source() {
        static std::atomic<std::uint64_t> count = 0;
        return fmt::format("// Polyglaze {}", ++count);
    }

    const Api& gl_;
    GLuint shader_;
    std::string source_;
};

class CallersContext final : public Context, public std::enable_shared_from_this<CallersContext> {
public:
    explicit CallersContext(const Loader& loader)
        : session_(loader, Owner::application), marker_(session_.gl) {}

    void call(const Function& function) override {
        const std::unique_lock lock = enter();
        noticing_resets([&] { function(session_); });
    }

    hal::FencePtr queue(const Encoder& encode, Work work) override;

    void defer(Function function) noexcept override {
        const std::scoped_lock lock(deferred_mutex_);
        deferred_.push_back(std::move(function));
    }

    Owner owner() const override { return Owner::application; }
    bool lost() const override { return lost_; }

    void close() override {
        const std::unique_lock lock = enter();
        session_.close();
        marker_.remove();
        completed_ = issued_.load();  // From now on, nobody can ask GL about those commands.
    }

    void stop() noexcept override { lost_ = true; }

    bool has_completed(std::uint64_t serial) const { return completed_ >= serial; }

    void finish() {
        const std::unique_lock lock = enter();
        session_.gl.Finish();
        require_current();
        completed_ = issued_.load();
    }

private:
    /// Checks that GL may be called here, and runs the deferred functions.
    std::unique_lock<std::mutex> enter() {
        std::unique_lock lock(calls_mutex_);
        require_current();
        for (const Function& deferred : take_deferred()) {
            deferred(session_);
        }
        return lock;
    }

    void require_not_lost() {
        lost_ = lost_ || session_.take_reset().has_value();
        if (lost_) {
            base::fail(ErrorCode::device_lost, "the GL context was lost");
        }
    }

    /// After a reset, queries and downloads give garbage. So the loss replaces the action's
    /// outcome.
    template <class Action>
    void noticing_resets(const Action& action) {
        try {
            action();
        } catch (const Error&) {
            require_not_lost();
            throw;
        }
        require_not_lost();
    }

    void require_current() {
        require_not_lost();
        if (!marker_.is_visible() || !session_.is_current_in_its_group()) {
            base::fail(ErrorCode::invalid_argument,
                       "the GL context that was adopted is not current on this thread; if it was "
                       "destroyed, call Device::report_lost");
        }
    }

    std::vector<Function> take_deferred() {
        const std::scoped_lock lock(deferred_mutex_);
        return std::exchange(deferred_, {});
    }

    base::Interval run_batch(bool timed) {
        try {
            return batch_.run(session_, {0, batch_.size()}, timed);
        } catch (const Error&) {
            if (batch_.size() > 1) {
                session_.gl.Finish();  // The caller gets no fence for the commands that did run.
            }
            throw;
        }
    }

    Session session_;
    ShareGroupMarker marker_;
    std::mutex calls_mutex_;
    Batch batch_;
    std::mutex deferred_mutex_;
    std::vector<Function> deferred_;
    std::atomic<bool> lost_ = false;
    std::atomic<std::uint64_t> issued_ = 0;
    std::atomic<std::uint64_t> completed_ = 0;
};

/// Waiting is a `glFinish`, so it needs the context to be current. The serial 0 has always ended.
class CallersFence final : public hal::Fence {
public:
    CallersFence(std::shared_ptr<CallersContext> context, std::uint64_t serial,
                 base::Interval interval)
        : context_(std::move(context)), serial_(serial), interval_(interval) {}

    void wait() override {
        if (!finished()) {
            context_->finish();
        }
    }

    /// Only the process's exit waits with a deadline, and the application finishes its own context.
    void wait_until(base::Clock::time_point /*deadline*/) override {}

    bool finished() override { return context_->has_completed(serial_); }

    bool follows(const Fence& earlier) const override {
        return static_cast<const CallersFence&>(earlier).serial_ <= serial_;
    }

    base::Interval timing() override { return interval_; }

private:
    std::shared_ptr<CallersContext> context_;
    std::uint64_t serial_;
    base::Interval interval_;
};

hal::FencePtr CallersContext::queue(const Encoder& encode, Work work) {
    const std::unique_lock lock = enter();
    batch_.clear();
    encode(batch_);
    base::Interval interval;
    noticing_resets([&] { interval = run_batch(work.timed); });
    // There is no staging here, so a transfer is done with the host's memory when its call returns.
    const std::uint64_t serial = work.computes ? ++issued_ : 0;
    return hal::make_fence<CallersFence>(shared_from_this(), serial, interval);
}

}  // namespace

ContextPtr use_current_context(const Loader& loader) {
    return std::make_shared<CallersContext>(loader);
}

}  // namespace polyglaze::gl
