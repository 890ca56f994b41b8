#pragma once

#include <functional>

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

        /// If set, it gives the schedule in place of the cost model.
        std::function<Schedule(const GraphShape&, const hal::Description&)> schedule = nullptr;
    };

    struct CachedPlan {
        std::shared_ptr<const Plan> plan;
        std::string key;  ///< All that it depends on, apart from the device.
    };

    RenderRequest(NodePtr root, const Destination& destination, const Options& options);

    const Node& root() const { return *root_; }
    const std::shared_ptr<const Graph>& graph() const { return graph_; }
    bool is_timed() const { return options_.is_timed; }

    /// Whether a source or the destination is a callback.
    bool streams() const { return streams_; }

    std::uint64_t most_held_stream_bytes() const { return shape_.max_held_stream_bytes; }

    /// It spills if that is what it takes to fit.
    CachedPlan plan_for(runtime::Device& device) const;

    TileLimits limits_for(runtime::Device& device) const;

    /// Whether the devices can share the last phase: it ends on the host, and needs the same whole
    /// images on all of them.
    bool can_be_shared_by(const std::vector<runtime::DevicePtr>& devices) const;

    /// The same for renders that take about as long for each pixel.
    base::Digest kind() const;

private:
    CachedPlan plan_with(const PlanOptions& options, runtime::Device& device) const;

    NodePtr root_;
    Options options_;
    std::shared_ptr<const Graph> graph_;
    GraphShape shape_;
    PlanOptions::Result result_;  // Its packing is as the destination has it.
    Size wanted_;                 // Of the result.
    bool streams_;
};

}  // namespace polyglaze::image
