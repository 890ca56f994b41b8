#pragma once

#include <functional>

#include "image/io/destination.hpp"

// `RenderOptions::check_reach`. Before the render itself, the checking node of each of the user's
// stages is rendered to the host. The render's own plan and code stay as they are, and neither
// they nor the tiling can change which read is found first.

namespace polyglaze::image {

using RenderFunction = std::function<void(const NodePtr& root, const Destination& destination)>;

/// Raises `invalid_filter` for the first far read among the pixels that the destination needs: in
/// the earliest stage, the topmost row and then the leftmost pixel.
///
/// Returns the graph to render in place of `root`. A callback supplies its rows only once, so if
/// the check has needed them, that graph has them in memory.
NodePtr check_reaches(NodePtr root, const Destination& destination, const RenderFunction& render);

}  // namespace polyglaze::image
