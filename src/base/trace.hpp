#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "os/fork_guard.hpp"

namespace polyglaze::base {

using Clock = std::chrono::steady_clock;

struct Interval {
    Clock::time_point start;
    Clock::time_point end;

    double seconds() const { return std::chrono::duration<double>(end - start).count(); }
};

/// A timeline of named spans on named tracks. Safe from any thread. A forked child starts with an
/// empty one that is not recording.
class Trace {
public:
    void start() { recording_ = true; }
    bool recording() const { return recording_; }

    /// Adds a span. `when` gives its times. It is not called before `finish`, so it can wait for
    /// work that is still running.
    void add(std::string track, std::string name, std::function<Interval()> when,
             std::string result = {});

    /// Adds a span from `start` until now on the calling thread's track, if recording.
    /// It may note the `result` of a call.
    void add_here(std::string_view name, Clock::time_point start, std::string result = {});

    /// The same, on the track of that name.
    void add_since(std::string track, std::string_view name, Clock::time_point start);

    /// Stops recording, and writes Chrome trace JSON.
    void finish(const std::filesystem::path& file);

private:
    struct Span {
        std::string track;
        std::string name;
        std::function<Interval()> when;
        std::string result;
    };

    std::atomic<bool> recording_ = false;
    std::mutex mutex_;
    std::vector<Span> spans_;
    os::ForkGuard fork_guard_{&mutex_, [this] { os::abandon(recording_, spans_); }};
};

/// The process's trace.
Trace& trace();

}  // namespace polyglaze::base
