#pragma once

#include <optional>

#include "image/graph.hpp"

namespace polyglaze::image {

/// Where a render's result goes. With only a format, it stays on the device.
struct Destination {
    PixelFormat format;
    std::optional<ImageView> host;
    const RegionSink* sink = nullptr;
    const DeviceSource* surface = nullptr;
};

}  // namespace polyglaze::image
