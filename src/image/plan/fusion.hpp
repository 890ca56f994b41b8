#pragma once

#include <span>
#include <unordered_set>

#include "hal/description.hpp"
#include "image/graph/graph.hpp"

namespace polyglaze::image {

/// Where a graph is cut into passes, and how neighborhoods are read.
struct Fusion {
    /// The nodes whose pixels are in device memory: sources, and the results of passes. Any other
    /// node is computed inside each pass that needs it.
    std::unordered_set<const Node*> stored;

    /// The edges whose pixels a work group first computes into shared memory. Any other edge
    /// computes its pixel at each read.
    std::unordered_set<const Edge*> staged;
};

/// `nodes` has each node after its inputs.
Fusion fuse(std::span<const Node* const> nodes, const hal::Description& device);

/// A pass for every node.
Fusion keep_apart(std::span<const Node* const> nodes);

}  // namespace polyglaze::image
