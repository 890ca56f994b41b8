#pragma once

#include <cstdint>
#include <vector>

namespace polyglaze {

/// Statistics of one channel's samples, with integers scaled to 0..1. NaN samples are ignored; if
/// all samples are NaN, so are the results. A plain value. Later releases may add fields at the
/// end.
struct ChannelStatistics {
    double minimum = 0;
    double maximum = 0;
    double mean = 0;

    /// Bins of equal width from 0 to 1; for integer samples, each bin has an equal share of the
    /// levels. The first and the last bin also count the samples outside that range.
    std::vector<std::uint64_t> histogram;
};

}  // namespace polyglaze
