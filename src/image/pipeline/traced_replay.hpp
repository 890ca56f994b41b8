#pragma once

#include <memory>
#include <optional>

#include "image/pipeline/result_pool.hpp"
#include "image/pipeline/target.hpp"
#include "image/pipeline/traced_graph.hpp"
#include "image/render/replay/replay.hpp"

namespace polyglaze::image {

/// A replay that follows a pipeline's variables and placeholders. It keeps its buffers from run to
/// run, so a run allocates nothing.
class TracedReplay {
public:
    /// Plans and builds for the graph, which must just have been traced. Returns null if the render
    /// needs the tile loop.
    static std::unique_ptr<TracedReplay> make(const TracedGraph& traced, const Target& target,
                                              const RenderSettings& settings);

    TracedReplay(std::unique_ptr<Replay> replay, TracedGraph::Locations locations)
        : replay_(std::move(replay)), locations_(std::move(locations)) {}

    /// Takes the latest values of the graph that it was made for, the pixels, and a target of the
    /// same kind. It is `outdated` also if the values need another plan.
    Replay::Binding bind(const TracedGraph& traced, const GraphTemplate& present,
                         const Target& target);

    /// Runs what was bound. Returns the result if that stays on the device.
    std::shared_ptr<const ImageValue> run();

private:
    void set_sources(const GraphTemplate& present);

    std::unique_ptr<Replay> replay_;
    TracedGraph::Locations locations_;
    std::optional<ResultPool> results_;

    // These describe the latest `bind`.
    std::uint64_t revision_ = 0;
    const ResultPool::Result* result_ = nullptr;
};

}  // namespace polyglaze::image
