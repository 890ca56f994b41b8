#pragma once

#include <limits>

#include "image/plan/plan.hpp"

// Cuts a graph into passes.

namespace polyglaze::image {

struct PlanOptions {
    enum class Destination { host, device, application };

    Packing output;  ///< As the device holds it.
    Destination destination = Destination::host;
    bool fuse = true;
    SampleType intermediates = SampleType::f32;

    /// Whether images that are read anywhere stay off the device. That takes one with buffers.
    bool spills = false;

    /// A larger stream goes to the disk first, unless its rows are read in their order.
    std::uint64_t most_held_stream_bytes = std::numeric_limits<std::uint64_t>::max();
};

Plan make_plan(const Node& root, const hal::Description& device, const PlanOptions& options);

}  // namespace polyglaze::image
