#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace polyglaze::base {

/// Work that an exit must not overtake, for as long as this lives. Safe from any thread.
class Errand {
public:
    /// `thread` does the work, if that is known.
    explicit Errand(std::thread::id thread);
    ~Errand();

    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;

    /// Says that this thread does the work.
    void claim() const;

    /// Waits for those of other threads that have begun by now, but not past `deadline`.
    static void await_earlier(std::chrono::steady_clock::time_point deadline);

private:
    std::uint64_t number_ = 0;
};

}  // namespace polyglaze::base
