// Timing and error handling for the benchmarks' programs.

#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

using Action = std::function<void()>;

inline double seconds_for(const Action& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// Returns each action's median time in seconds. The actions take turns, so that a change in the
/// machine's speed affects them all alike.
inline std::vector<double> interleaved_medians(const std::vector<Action>& actions, int rounds) {
    std::vector<std::vector<double>> times(actions.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t index = 0; index < actions.size(); ++index) {
            times[index].push_back(seconds_for(actions[index]));
        }
    }
    std::vector<double> medians(times.size());
    std::ranges::transform(times, medians.begin(), median);
    return medians;
}

inline void require(bool condition, const std::string& message) {
    if (!condition) {
        throw std::runtime_error(message);
    }
}

using Arguments = std::vector<std::string>;

/// The body of a benchmark's `main`: runs it, and turns an exception into a message and status 1.
inline int run(int argc, char** argv, const std::function<void(const Arguments&)>& benchmark) {
    try {
        benchmark({argv + 1, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}: {}\n", argv[0], error.what());
        return 1;
    }
}

}  // namespace bench
