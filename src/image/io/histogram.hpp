#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "image/io/tile_io.hpp"
#include "polyglaze/statistics.hpp"

namespace polyglaze::image {

/// Adds up the statistics of a result's tiles, from any devices and in any order. A tile arrives
/// as the counts that a kernel made, or else as pixels.
class Histogram final : public TileSink, public std::enable_shared_from_this<Histogram> {
public:
    /// Raises `invalid_argument` for a wrong number of bins.
    Histogram(PixelFormat format, std::int64_t bins);

    /// The packing of a kernel's counts. For 8-bit samples there is a bin for each level.
    Packing packing() const;

    TileWriter writer(const Rect& area, const Packing& packing) override;

    std::vector<ChannelStatistics> statistics() const;

    /// The totals of one channel. Integers are measured in levels, not from 0 to 1.
    struct Channel {
        double least = 0;
        double most = 0;
        double sum = 0;
        std::vector<std::uint64_t> counts;
    };

private:
    void add(const std::vector<Channel>& tile);

    PixelFormat format_;
    std::int64_t bins_;
    mutable std::mutex mutex_;
    std::vector<Channel> channels_;
};

}  // namespace polyglaze::image
