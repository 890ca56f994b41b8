#pragma once

#include <vector>

#include "base/small_vector.hpp"
#include "image/render/replay/replay.hpp"

namespace polyglaze::image {

/// The nodes of an earlier render. It recognizes graphs that differ from those only in their
/// sources' memory, their uniforms and their footprints, and passes these on to that render's
/// replay. It keeps no device memory alive, and allocates nothing after it has been made.
class GraphPattern {
public:
    using DeviceSources = base::SmallVector<const DeviceSource*>;

    explicit GraphPattern(const Node& root);

    /// Returns whether the graph is such a one. The functions below are about the latest that was,
    /// which must still be alive.
    bool matches(const Node& root);

    /// As `image::device_sources`.
    DeviceSources device_sources() const;

    /// Writes the uniforms and footprints. Returns false if a footprint needs another plan.
    bool copy_values_to(Replay& replay) const;

    void copy_sources_to(Replay& replay) const;

private:
    Graph nodes_;  // Unlike the replay's graph, it has one node for each of the render's.
    std::vector<NodeId> ids_in_replay_;
    std::vector<const Node*> matched_;  // For each of `nodes_`.
};

}  // namespace polyglaze::image
