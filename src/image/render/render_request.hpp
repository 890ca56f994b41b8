#pragma once

#include <functional>

#include "image/io/destination.hpp"
#include "image/plan/tiling/fit_plan.hpp"

namespace polyglaze::image {

/// A graph with its destination's packing and the options: all that a device needs in order to plan
/// and build for a render. It holds no pointer into the caller's memory that it would follow, as a
/// device may still be getting ready when the render is over.
class RenderRequest {
public:
    /// As in `RenderOptions`.
    struct Options {
        std::int64_t max_tile_edge = 0;
        std::uint64_t memory_limit = 0;
        bool fuse = true;
        SampleType intermediates = SampleType::f32;
        bool is_timed = false;
        bool reports_progress = false;  ///< If so, tiles stay small.

        /// Whether each kernel is launched once on a dummy pixel, as part of getting ready. Some
        /// drivers put off much of their compiling until the first launch.
        bool warms_up = false;

        /// If set, it gives the schedule in place of the cost model.
        std::function<Schedule(const GraphShape&, const hal::Description&)> schedule = nullptr;
    };

    /// How one device does the render.
    struct DevicePlan {
        FittedPlan fitted;
        std::string key;  ///< All that the plan depends on, apart from the device.
        std::uint64_t memory_budget = 0;
    };

    RenderRequest(NodePtr root, const Destination& destination, const Options& options);

    const Node& root() const { return *root_; }
    const std::shared_ptr<const Graph>& graph() const { return graph_; }
    const Options& options() const { return options_; }
    const GraphShape& shape() const { return shape_; }

    /// Whether a source or the destination is a callback.
    bool streams() const { return streams_; }

    /// Notes that several devices may share the tiles, `peers` of them at similar speeds.
    void share_among(std::size_t peers);

    /// Notes that another device may take over if one fails.
    void expect_failover() { expects_failover_ = true; }

    /// Notes that work will go into a queue that one of the application's objects has.
    void expect_user_queue() { uses_user_queue_ = true; }

    /// Whether it does so although nothing has to reach the host, so that it need never wait.
    bool only_queues() const {
        return uses_user_queue_ && result_.destination != PlanOptions::Destination::host;
    }

    /// Notes that a plan with this storage has been given up, after it may have used up rows of the
    /// streams.
    void continue_after(const PlanStorage& storage);

    /// From now on, no edge of a tile is longer.
    void limit_tile_edge(std::int64_t edge) { options_.max_tile_edge = edge; }

    /// The plan for a device, from the cache if it has one, and its tiles. Raises `limit_exceeded`
    /// if the render does not fit the device or the host.
    DevicePlan plan_for(runtime::Device& device) const;

    /// Whether the devices can share the last phase: it ends on the host, and needs the same whole
    /// images on all of them.
    bool can_be_shared_by(const std::vector<runtime::DevicePtr>& devices) const;

    /// The key under which speeds are remembered. It is equal for renders that take about as long
    /// for each pixel.
    base::Digest kind() const;

private:
    TileLimits limits_for(runtime::Device& device) const;
    std::uint64_t large_stream_bytes() const;
    std::uint64_t host_budget_for(runtime::Device& device) const;

    NodePtr root_;
    Options options_;
    std::shared_ptr<const Graph> graph_;
    GraphShape shape_;
    PlanOptions::Result result_;  // Its packing is as the destination has it.
    Size wanted_;                 // The part of the result to compute.
    bool streams_;
    bool streams_result_;
    bool may_split_;
    bool expects_failover_ = false;
    bool uses_user_queue_ = false;
    bool has_spilled_streams_ = false;
    bool allows_tall_tiles_;  // As `TileLimits::allows_tall_tiles`, for a device that is the host.
    std::size_t peers_ = 1;
};

}  // namespace polyglaze::image
