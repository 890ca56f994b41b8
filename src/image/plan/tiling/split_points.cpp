#include "image/plan/tiling/split_points.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <span>

namespace polyglaze::image {
namespace {

/// A point between two passes of a phase.
struct SplitPoint {
    std::vector<NodeId> crossing;  ///< Those that are computed before it, and read after it.
    std::uint64_t bytes = 0;       ///< Of their whole images.
};

std::vector<SplitPoint> split_points_of(const Plan& plan, const Graph& graph, const Phase& phase) {
    std::vector<SplitPoint> points;
    std::set<ImageId> live;
    for (const Phase::Step& step : phase.steps) {
        const Pass& pass = plan.passes[step.pass];
        if (!live.empty() && !pass.computed.empty()) {
            SplitPoint& point = points.emplace_back();
            for (const ImageId image : live) {
                point.crossing.push_back(plan.images[image].node);
                point.bytes += plan.images[image].packing.bytes(plan.size_of(graph, image));
            }
        }
        for (const ImageId image : step.releases) {
            live.erase(image);
        }
        if (!plan.images[pass.output].ends_phase()) {
            live.insert(pass.output);
        }
    }
    return points;
}

/// Adds the cheapest point of each run of `spacing` points.
void add_spaced_points(std::span<const SplitPoint> points, std::size_t spacing,
                       std::set<NodeId>& completed) {
    while (!points.empty()) {
        const auto run = points.last(std::min(spacing, points.size()));
        const auto cheapest = std::ranges::min_element(run, {}, &SplitPoint::bytes);
        completed.insert(cheapest->crossing.begin(), cheapest->crossing.end());
        points = points.first(points.size() - run.size());
    }
}

}  // namespace

std::vector<std::vector<NodeId>> ways_to_split(const Plan& plan, const Graph& graph,
                                               const std::vector<bool>& chosen_phases) {
    std::vector<std::vector<SplitPoint>> by_phase;
    std::size_t most_points = 0;
    for (std::size_t index = 0; index < plan.phases.size(); ++index) {
        if (chosen_phases[index]) {
            by_phase.push_back(split_points_of(plan, graph, plan.phases[index]));
            most_points = std::max(most_points, by_phase.back().size());
        }
    }
    std::vector<std::vector<NodeId>> ways;
    for (std::size_t spacing = std::bit_ceil(most_points); spacing > 0 && most_points > 0;
         spacing /= 2) {
        std::set<NodeId> completed;
        for (const std::vector<SplitPoint>& points : by_phase) {
            add_spaced_points(points, spacing, completed);
        }
        ways.emplace_back(completed.begin(), completed.end());
    }
    return ways;
}

}  // namespace polyglaze::image
