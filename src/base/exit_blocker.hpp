#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace polyglaze::base {

/// Makes the exit of the process wait for some work, for as long as this object lives. Safe from
/// any thread.
class ExitBlocker {
public:
    /// `thread` is the one that does the work, or a default id if that is not known yet.
    explicit ExitBlocker(std::thread::id thread);
    ~ExitBlocker();

    ExitBlocker(const ExitBlocker&) = delete;
    ExitBlocker& operator=(const ExitBlocker&) = delete;

    /// Records that the calling thread does the work.
    void claim() const;

    /// Waits for the blockers that other threads hold now, but not past `deadline`.
    static void wait_for_earlier(std::chrono::steady_clock::time_point deadline);

private:
    std::uint64_t number_ = 0;
};

}  // namespace polyglaze::base
