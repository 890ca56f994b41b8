#include "image/plan/cost/fusion.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "image/plan/cost/group_sweep_choice.hpp"
#include "image/plan/cost/sweep_fusion.hpp"

namespace polyglaze::image {
namespace {

bool reads_only_across(const RowLoop& loop, const GraphShape& shape) {
    return std::ranges::all_of(
        loop.reads, [&](const RowLoop::Read& read) { return shape.edges[read.edge].halo.y == 0; });
}

/// The loop after which a sweep is best cut: one near its middle, and not between the two halves of
/// a separable filter. Nothing if all loops but the last only load.
std::optional<std::size_t> loop_to_store(const Sweep& sweep, const GraphShape& shape) {
    const auto badness = [&](std::size_t loop) {
        const std::int64_t from_middle = 2 * static_cast<std::int64_t>(loop) - std::ssize(sweep);
        return std::pair(reads_only_across(sweep[loop], shape), std::abs(from_middle));
    };
    std::optional<std::size_t> best;
    for (std::size_t loop = 0; loop + 1 < sweep.size(); ++loop) {
        if (!sweep[loop].reads.empty() && (!best || badness(loop) < badness(*best))) {
            best = loop;
        }
    }
    return best;
}

/// Whether a node is a source of bytes, or a conversion of one that only multiplies.
bool is_cheap_to_load(NodeId id, const GraphShape& shape) {
    const NodeShape& node = shape.nodes[id];
    if (node.only_multiplies) {
        return is_cheap_to_load(shape.edges[node.inputs[0]].from, shape);
    }
    return node.is_source() && node.packing.format.type == SampleType::u8;
}

/// Whether a sweep only serves small stencils on bytes. The cache serves those as well, and needs
/// no barriers.
bool is_better_read_directly(const Sweep& sweep, const GraphShape& shape) {
    const auto is_direct = [&](const RowLoop::Read& read) {
        const EdgeShape& edge = shape.edges[read.edge];
        return edge.is_small_stencil() && is_cheap_to_load(edge.from, shape);
    };
    return std::ranges::all_of(
        sweep, [&](const RowLoop& loop) { return std::ranges::all_of(loop.reads, is_direct); });
}

/// Adds a limit that makes the sweep smaller.
void cut(const Sweep& sweep, const GraphShape& shape, FusionLimits& limits) {
    const std::optional<std::size_t> stored = loop_to_store(sweep, shape);
    if (!stored) {
        const auto cells = [&](const RowLoop::Read& read) {
            return Rect::of({1, 1}).grown(shape.edges[read.edge].halo).size().pixels();
        };
        limits.may_buffer[std::ranges::max(sweep.back().reads, {}, cells).edge] = false;
        return;
    }
    // The loop's later outputs may follow from its first.
    NodeId first = shape.nodes.size();
    for (const RowLoop& loop : sweep) {
        for (const RowLoop::Read& read : loop.reads) {
            first = read.loop == *stored ? std::min(first, shape.edges[read.edge].from) : first;
        }
    }
    limits.must_store[first] = true;
}

}  // namespace

Schedule choose_fusion(const GraphShape& shape, const hal::Description& device) {
    FusionLimits limits = FusionLimits::of(shape, device);
    while (true) {
        Schedule schedule = choose_sweeps(shape, device, limits);
        bool all_fit = true;
        for (NodeId node = 0; node < shape.nodes.size(); ++node) {
            if (!schedule.nodes[node].is_stored || shape.nodes[node].is_source()) {
                continue;
            }
            const Pass pass = collect_pass(shape, schedule, node);
            if (!pass.has_line_buffers()) {
                continue;
            }
            // The passes keep their ends, so that a cut in one does not start the others anew.
            limits.must_store[node] = true;
            if (is_better_read_directly(pass.sweep, shape)) {
                for (const RowLoop& loop : pass.sweep) {
                    for (const RowLoop::Read& read : loop.reads) {
                        limits.may_buffer[read.edge] = false;
                    }
                }
                all_fit = false;
            } else if (!choose_sweep_block(pass, shape, device)) {
                cut(pass.sweep, shape, limits);
                all_fit = false;
            }
        }
        if (all_fit) {
            return schedule;
        }
    }
}

}  // namespace polyglaze::image
