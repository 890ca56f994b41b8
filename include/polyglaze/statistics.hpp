#pragma once

#include <cstdint>
#include <vector>

namespace polyglaze {

/// The samples of one channel, with integers scaled to 0..1. NaN is left out, and where there is
/// nothing else the numbers are NaN. A plain value. Later releases may add fields at the end.
struct ChannelStatistics {
    double minimum = 0;
    double maximum = 0;
    double mean = 0;

    /// Equal bins from 0 to 1; of integers, equal shares of the levels. The first and the last
    /// also count what lies beyond.
    std::vector<std::uint64_t> histogram;
};

}  // namespace polyglaze
