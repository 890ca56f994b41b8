#pragma once

#include <optional>

#include "image/graph/graph.hpp"
#include "image/io/histogram.hpp"

namespace polyglaze::image {

/// Where a render's result goes. With only a format, it stays on the device.
struct Destination {
    PixelFormat format;
    std::optional<ImageView> host;
    Rect place = {};  ///< Of `host` in the result. The rest is not computed.
    const RegionSink* sink = nullptr;
    const DeviceSource* surface = nullptr;
    std::shared_ptr<Histogram> tally = nullptr;
};

}  // namespace polyglaze::image
