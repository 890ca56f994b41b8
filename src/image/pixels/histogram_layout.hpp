#pragma once

#include <cstdint>

namespace polyglaze::image {

/// The buffer in which a kernel counts a tile's statistics. These are offsets in 32-bit words, all
/// of which start as zeros. For 8-bit samples a kernel fills in only the counts, with a bin for
/// each level, since the minimum, the maximum and the sum follow from those.
struct HistogramLayout {
    static constexpr std::int64_t most_bins = 1024;

    /// The words of shared memory in which a work group counts any samples but bytes.
    static constexpr std::int64_t most_counters = 4 * most_bins;

    /// Beside the counts, each channel has a minimum, a maximum and a sum.
    static constexpr std::int64_t statistics = 3;

    /// A key for each channel: an unsigned integer that grows with the float. It is the float's
    /// bits with the sign bit flipped, and with all other bits flipped too if the float is
    /// negative. A minimum is stored as the key of its negative.
    static constexpr std::int64_t minima = 0;
    static constexpr std::int64_t maxima = 4;

    /// Several sets of four floats. Work groups add to them in turn, so that few contend for one.
    static constexpr std::int64_t sums = 8;
    static constexpr std::int64_t sets_of_sums = 64;

    /// All the bins of the first channel, then those of the second, and so on.
    static constexpr std::int64_t counts = sums + 4 * sets_of_sums;

    static constexpr std::uint64_t bytes(std::int64_t all_bins) { return 4 * (counts + all_bins); }
};

}  // namespace polyglaze::image
