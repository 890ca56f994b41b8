#pragma once

#include <map>
#include <memory>
#include <optional>

#include "image/io/destination.hpp"
#include "image/io/spill_file.hpp"
#include "image/pixels/tile_buffer.hpp"
#include "image/plan/plan.hpp"
#include "image/render/tile_queue.hpp"

namespace polyglaze::image {

/// What lives longer than a tile in one render: its sources, its result, and the images between its
/// phases. Each is set up when it is first asked for. They are keyed by node, so the plans of all
/// devices share them. Only the rendering thread may use it.
class RenderResources {
public:
    RenderResources(const Graph& graph, const Destination& destination)
        : graph_(graph), destination_(destination) {}

    /// The buffer of an image that is whole on a device.
    const TileBuffer& whole(const StoredImage& image);

    // The host's side of an image that crosses to the host.
    TileSource& source(const StoredImage& image);
    TileSink& sink(const StoredImage& image);

    /// Whether that side is the caller's memory, whose rows can be copied in any order.
    bool is_in_callers_memory(const StoredImage& image) const;

    /// The part of an image that has not been computed yet. It survives a device's failure, unless
    /// the image is whole on a device: then all of it is computed again.
    TileQueue& tiles_left(const StoredImage& image);

    /// Frees an image between phases that is no longer needed.
    void release(const StoredImage& image);

    /// After a fault: drops the images that only devices hold.
    void drop_device_images();

private:
    using Key = std::pair<NodeId, bool>;  // A node, and whether the image is the result.

    std::shared_ptr<TileSource> make_source(const Graph::Node& node) const;
    SpillFile& spill_file(const StoredImage& image);

    const Graph& graph_;
    const Destination& destination_;
    std::map<Key, TileBuffer> whole_images_;
    std::map<NodeId, std::shared_ptr<TileSource>> sources_;
    std::map<NodeId, SpillFile> spill_files_;
    std::shared_ptr<TileSink> result_;
    std::map<Key, TileQueue> left_to_deliver_;
    std::optional<TileQueue> left_of_whole_;
};

}  // namespace polyglaze::image
