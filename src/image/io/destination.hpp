#pragma once

#include <memory>
#include <optional>

#include "image/graph/graph.hpp"
#include "image/io/histogram.hpp"

namespace polyglaze::image {

/// Where a render's result goes: to one of the host's memory, a callback, the application's object
/// on a device, or a histogram. With none of them, the result stays on the device.
struct Destination {
    PixelFormat format;
    std::optional<ImageView> host;
    Rect place = {};  ///< Where `host` lies in the result. The rest is not computed.
    const RegionSink* sink = nullptr;
    const DeviceSource* surface = nullptr;
    std::shared_ptr<Histogram> histogram = nullptr;
};

/// The tiles of a `HostSource` or a `StreamSource`, in its own type of sample. If the render will
/// overwrite the source's pixels, they are copied first.
std::shared_ptr<TileSource> make_tile_source(const Node::Operation& source, const Size& size,
                                             const Destination& destination);

/// Takes tiles for a destination's memory or callback, in its own type of sample.
std::shared_ptr<TileSink> make_tile_sink(const Destination& destination, const Size& size);

}  // namespace polyglaze::image
