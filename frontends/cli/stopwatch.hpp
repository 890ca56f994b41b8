#pragma once

#include <chrono>

namespace polyglaze::cli {

/// Adds up the time that some calls take.
class Stopwatch {
public:
    template <class Call>
    void time(const Call& call) {
        const Clock::time_point start = Clock::now();
        call();
        total_ += Clock::now() - start;
    }

    double seconds() const { return std::chrono::duration<double>(total_).count(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::duration total_{};
};

}  // namespace polyglaze::cli
