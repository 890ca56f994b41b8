#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace polyglaze::base {

/// Work that an exit must not overtake, for as long as this lives. Safe from any thread.
class ExitBlocker {
public:
    /// `thread` does the work, if that is known.
    explicit ExitBlocker(std::thread::id thread);
    ~ExitBlocker();

    ExitBlocker(const ExitBlocker&) = delete;
    ExitBlocker& operator=(const ExitBlocker&) = delete;

    /// Says that this thread does the work.
    void claim() const;

    /// Waits for those of other threads that have begun by now, but not past `deadline`.
    static void wait_for_earlier(std::chrono::steady_clock::time_point deadline);

private:
    std::uint64_t number_ = 0;
};

}  // namespace polyglaze::base
