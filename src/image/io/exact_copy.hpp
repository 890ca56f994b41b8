#pragma once

#include <memory>
#include <optional>
#include <span>

#include "image/io/destination.hpp"
#include "image/io/tile_io.hpp"

// Floats cannot hold every 32-bit integer or double. But where a graph only moves pixels, a device
// can work out where each comes from, and the host can fetch it as it is.

namespace polyglaze::image {

/// A render that works that way.
class ExactCopy {
public:
    /// Returns an exact copy if the render only moves samples that floats may not hold, and the
    /// destination can hold them. The destination must outlive the result.
    static std::optional<ExactCopy> of(const Node& root, const Destination& destination);

    /// What `positions` would be, or null if there is no exact copy. It touches no pixels.
    static NodePtr positions_of(const Node& root, const Destination& destination);

    /// The graph that gives, for each pixel of the result, its column and row in the source.
    const NodePtr& positions() const { return positions_; }

    /// The format in which the positions are to be rendered.
    static PixelFormat format_of_positions();

    /// Fills an area of the destination, given its tightly packed positions. Areas come from the
    /// top down.
    void copy(const Rect& area, std::span<const float> positions);

private:
    ExactCopy(const Node& root, const Node& source, const Destination& destination);

    const Node* root_;
    const Node* source_;
    const Destination* destination_;
    NodePtr positions_;
    std::shared_ptr<TileSource> tile_source_;
    std::shared_ptr<TileSink> tile_sink_;
};

}  // namespace polyglaze::image
