#pragma once

#include <memory>
#include <optional>
#include <span>

#include "image/io/destination.hpp"
#include "image/io/ports.hpp"

// Floats cannot hold every 32-bit integer or double. But where a graph only moves pixels, a device
// can work out where each comes from, and the host can fetch it as it is.

namespace polyglaze::image {

/// The source on the host of which each of `root`'s pixels is a copy. Null if there is none.
const Node* copied_source(const Node& root);

/// A render of that kind.
class ExactCopy {
public:
    /// Gives nothing unless the render is a copy of samples that floats may not hold, into samples
    /// that do. The destination must outlive the result.
    static std::optional<ExactCopy> of(const Node& root, const Destination& destination);

    /// The graph that gives, for each pixel of the result, its column and row in the source.
    const NodePtr& positions() const { return positions_; }

    /// What those are to be rendered in.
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
    std::shared_ptr<TileSource> feed_;
    std::shared_ptr<TileSink> outlet_;
};

}  // namespace polyglaze::image
