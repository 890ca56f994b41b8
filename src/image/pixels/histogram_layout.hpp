#pragma once

#include <cstdint>

namespace polyglaze::image {

/// Where a kernel's tally of a tile has what, in 32-bit words that start as zeros. One of bytes
/// fills in only the counts, with a bin for each level, since the rest follows from those.
struct HistogramLayout {
    static constexpr std::int64_t most_bins = 1024;

    /// For each channel, a key that grows with the float, as its bits do with the sign bit flipped,
    /// and all the others too if it was set. The key of a minimum is that of its negative.
    static constexpr std::int64_t minima = 0;
    static constexpr std::int64_t maxima = 4;

    /// Groups take turns among several sets of four floats, so that few contend for one.
    static constexpr std::int64_t sums = 8;
    static constexpr std::int64_t sets_of_sums = 64;

    /// The bins of one channel after those of another.
    static constexpr std::int64_t counts = sums + 4 * sets_of_sums;

    static constexpr std::uint64_t bytes(std::int64_t all_bins) { return 4 * (counts + all_bins); }
};

}  // namespace polyglaze::image
