#pragma once

#include <random>
#include <string>
#include <vector>

#include "polyglaze/polyglaze.hpp"

namespace polyglaze::test {

/// A render that uses one kind of input and one kind of output.
struct Job {
    /// `turn` reads anywhere, so its input is made whole first.
    enum class Step { blur, dim, mirror, turn };
    enum class Source { host, callback, device };
    enum class Sink { host, callback, device, statistics };

    static Job at_random(std::mt19937& random, int most_steps);

    /// Raises `std::logic_error` unless the result is within one level of a reference.
    void run(const RenderOptions& options) const;

    std::string describe() const;

    Source source = Source::host;
    std::vector<Step> steps;
    Sink sink = Sink::host;
    int width = 40;
    int height = 24;
    int tile_edge = 20;
};

}  // namespace polyglaze::test
