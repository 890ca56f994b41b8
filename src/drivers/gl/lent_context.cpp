#include "drivers/gl/lent_context.hpp"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "base/fail.hpp"

namespace polyglaze::gl {
namespace {

/// A shader whose source is found in no other group of contexts. GL cannot tell which context is
/// current, and in the wrong one our names would mean the application's objects.
class Marker {
public:
    explicit Marker(const Api& gl)
        : gl_(gl), shader_(gl.CreateShader(GL_VERTEX_SHADER)), source_(unique_source()) {
        const char* text = source_.c_str();
        gl.ShaderSource(shader_, 1, &text, nullptr);
    }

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

class LentContext final : public Context, public std::enable_shared_from_this<LentContext> {
public:
    explicit LentContext(const Loader& loader)
        : session_(loader, Owner::application), marker_(session_.gl) {}

    void call(const Command& command) override {
        const std::scoped_lock lock(calling_);
        require_current();
        for (const Command& deferred : take_deferred()) {
            deferred(session_);
        }
        command(session_);
    }

    hal::FencePtr queue(Command command, Work work) override;

    void defer(Command command) noexcept override {
        const std::scoped_lock lock(deferring_);
        deferred_.push_back(std::move(command));
    }

    Owner owner() const override { return Owner::application; }
    bool lost() const override { return lost_; }

    void close() override {
        call([&](const Session& session) {
            session.close();
            marker_.remove();
        });
        completed_ = issued_.load();  // Nobody can ask GL about them any more.
    }

    void stop() noexcept override { lost_ = true; }

    bool has_completed(std::uint64_t serial) const { return completed_ >= serial; }

    void finish() {
        call([&](const Session& session) {
            session.gl.Finish();
            require_current();
            completed_ = issued_.load();
        });
    }

private:
    void require_current() {
        lost_ = lost_ || session_.was_reset();
        if (lost_) {
            base::fail(ErrorCode::device_lost, "the GL context was lost");
        }
        if (!marker_.is_visible() || !session_.is_current_in_its_group()) {
            base::fail(ErrorCode::invalid_argument,
                       "the GL context that was adopted is not current on this thread; if it was "
                       "destroyed, call Device::report_lost");
        }
    }

    std::vector<Command> take_deferred() {
        const std::scoped_lock lock(deferring_);
        return std::exchange(deferred_, {});
    }

    Session session_;
    Marker marker_;
    std::mutex calling_;
    std::mutex deferring_;
    std::vector<Command> deferred_;
    std::atomic<bool> lost_ = false;
    std::atomic<std::uint64_t> issued_ = 0;
    std::atomic<std::uint64_t> completed_ = 0;
};

class LentFence final : public hal::Fence {
public:
    LentFence(std::shared_ptr<LentContext> context, std::uint64_t serial, base::Interval interval)
        : context_(std::move(context)), serial_(serial), interval_(interval) {}

    void wait() override {
        if (!finished()) {
            context_->finish();
        }
    }

    /// This is for the exit, when the context is the application's to finish.
    void wait_until(base::Clock::time_point /*deadline*/) override {}

    bool finished() override { return context_->has_completed(serial_); }

    bool follows(const Fence& earlier) const override {
        return static_cast<const LentFence&>(earlier).serial_ <= serial_;
    }

    base::Interval timing() override { return interval_; }

private:
    std::shared_ptr<LentContext> context_;
    std::uint64_t serial_;
    base::Interval interval_;
};

hal::FencePtr LentContext::queue(Command command, Work work) {
    base::Interval interval;
    std::uint64_t serial = 0;
    call([&](const Session& session) {
        interval = run_timed(command, work, session);
        // With no staging here, a transfer is done with the host's memory when it returns. What a
        // reset context gave for a download must not pass for pixels.
        if (work == Work::transfer) {
            require_current();
        } else {
            serial = ++issued_;
        }
    });
    return std::make_shared<LentFence>(shared_from_this(), serial, interval);
}

}  // namespace

ContextPtr borrow_current_context(const Loader& loader) {
    return std::make_shared<LentContext>(loader);
}

}  // namespace polyglaze::gl
