#pragma once

#include <map>
#include <optional>

#include "image/io/destination.hpp"
#include "image/io/spill_file.hpp"
#include "image/pixels/tile_buffer.hpp"
#include "image/plan/plan.hpp"
#include "image/render/tile_queue.hpp"

namespace polyglaze::image {

/// The ports of a source on the host and of a host's or a callback's destination, in their own
/// types of sample.
std::shared_ptr<TileSource> feed_for(const Node::Operation& source, const Size& size,
                                     const Destination& destination);
std::shared_ptr<TileSink> outlet_for(const Destination& destination, const Size& size);

/// What outlasts a tile in one render: its sources, its result, and the images between its phases.
/// Each is set up when it is first asked for. Any device's plan may ask, on the rendering thread.
class RenderResources {
public:
    RenderResources(const Graph& graph, const Destination& destination)
        : graph_(graph), destination_(destination) {}

    const TileBuffer& whole(const StoredImage& slot);

    // For a slot that crosses to the host.
    TileSource& feed(const StoredImage& slot);
    TileSink& outlet(const StoredImage& slot);

    /// What a slot has yet to be given. Unless it is whole on a device, that outlasts a device's
    /// failure.
    TileQueue& tiles_left(const StoredImage& slot);

    /// For an image between phases that is needed no more.
    void forget(const StoredImage& slot);

    /// Drops what only devices have.
    void start_afresh();

private:
    using Key = std::pair<NodeId, bool>;  ///< With whether it is the result.

    std::shared_ptr<TileSource> make_feed(const Graph::Node& source) const;
    SpillFile& spool(const StoredImage& slot);

    const Graph& graph_;
    const Destination& destination_;
    std::map<Key, TileBuffer> wholes_;
    std::map<NodeId, std::shared_ptr<TileSource>> sources_;
    std::map<NodeId, SpillFile> spools_;
    std::shared_ptr<TileSink> result_;
    std::map<Key, TileQueue> left_to_deliver_;
    std::optional<TileQueue> left_of_whole_;
};

}  // namespace polyglaze::image
