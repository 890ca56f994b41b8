#pragma once

#include "image/io/destination.hpp"
#include "image/plan/planner.hpp"
#include "image/plan/tiler.hpp"

namespace polyglaze::image {

/// What a device needs to know to get ready for a render. It refers to nothing of the caller's, as
/// a device may still be getting ready when the render is over.
class RenderRequest {
public:
    /// As in `RenderOptions`.
    struct Options {
        std::int64_t max_tile_edge = 0;
        std::uint64_t memory_limit = 0;
        bool fuse = true;
        SampleType intermediates = SampleType::f32;
        bool is_timed = false;
    };

    RenderRequest(NodePtr root, const Destination& destination, const Options& options);

    const Node& root() const { return *root_; }
    bool is_timed() const { return is_timed_; }

    /// Whether a source or the destination is a callback.
    bool streams() const { return streams_; }

    std::uint64_t most_held_stream_bytes() const { return plan_.most_held_stream_bytes; }

    /// It spills if that is what it takes to fit.
    Plan plan_for(runtime::Device& device) const;

    TileLimits limits_for(runtime::Device& device) const;

    /// Whether the devices can share the last phase: it ends on the host, and needs the same whole
    /// images on all of them.
    bool can_be_shared_by(const std::vector<runtime::DevicePtr>& devices) const;

    /// What plans depend on, beside the graph and the limits.
    std::string identity() const;

    /// The same for renders that take about as long for each pixel.
    base::Digest kind() const;

private:
    NodePtr root_;
    PlanOptions plan_;  // Its output is as the destination has it.
    Size wanted_;       // Of the result.
    std::int64_t max_tile_edge_;
    std::uint64_t memory_limit_;
    bool is_timed_;
    bool streams_;
};

}  // namespace polyglaze::image
