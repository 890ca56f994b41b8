#include "image/plan/cost/cost_model.hpp"

#include <algorithm>

#include "image/plan/cost/block_choice.hpp"
#include "image/plan/cost/fusion.hpp"
#include "image/plan/cost/group_sweep_choice.hpp"
#include "image/plan/cost/patch_choice.hpp"
#include "image/plan/cost/sweep_fusion.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/pass.hpp"

namespace polyglaze::image {
namespace {

/// The class of the reach of a pass without line buffers. A map that rotates reads up and down,
/// whatever its reach.
Reach direct_reach_of(const GraphShape& shape, const Pass& pass) {
    Reach reach;
    for (const NodeId node : pass.computed) {
        for (const EdgeId id : shape.nodes[node].inputs.ids()) {
            const EdgeShape& edge = shape.edges[id];
            reach = widest(reach, edge.halo);
            if (edge.axes[1] == PixelMap::Axis::mixed) {
                reach = widest(reach, {0, EdgeShape::long_reach});
            }
        }
    }
    return reach;
}

/// Whether a CPU's pass has a loop that takes its taps down a column, and that will be unrolled.
bool has_short_vertical_taps(const GraphShape& shape, const Pass& pass) {
    return std::ranges::any_of(pass.sweep, [&](const RowLoop& loop) {
        return std::ranges::any_of(loop.reads, [&](const RowLoop::Read& read) {
            const EdgeShape& edge = shape.edges[read.edge];
            return !edge.is_mapped && edge.halo.x == 0 && edge.halo.y > 0 &&
                   edge.halo.y <= heuristics::max_unrolled_halo;
        });
    });
}

bool has_patches(const hal::Description& device) {
    return device.has_buffers && !device.runs_groups_as_loops;
}

/// Adds all the other decisions to a schedule that says only what is stored and line-buffered.
Schedule completed(Schedule schedule, const GraphShape& shape, const hal::Description& device,
                   SampleType intermediates) {
    for (NodeId id = 0; id < shape.nodes.size(); ++id) {
        Schedule::Node& node = schedule.nodes[id];
        if (node.is_stored && !shape.nodes[id].is_source()) {
            node.type = intermediates;
            // A vector's lanes are neighboring pixels, so a CPU does best with planes.
            node.planar = device.runs_groups_as_loops;
            node.block.runs_as_loop = device.runs_groups_as_loops;
            node.block = default_block(shape, collect_pass(shape, schedule, id), device).value();
        }
    }
    for (EdgeId id = 0; id < shape.edges.size(); ++id) {
        schedule.edges[id] = forced_access(shape.edges[id]).value_or(schedule.edges[id]);
    }
    schedule.copy_block =
        has_patches(device) ? choose_patch_block(shape, {}, device) : choose_block(device);
    schedule.histogram_column_rows = device.max_loop_iterations != 0
                                         ? heuristics::loop_limited_histogram_rows
                                         : heuristics::histogram_column_rows;
    return schedule;
}

/// Makes a block take its pixels one at a time.
void make_plain(BlockShape& block) {
    block.is_vectorized = false;
    block.patch = {1, 1};
    block.access_bytes = 0;
    block.reuses_rows = false;
    block.early_loads = 0;
}

}  // namespace

Schedule default_schedule(const GraphShape& shape, const hal::Description& device,
                          SampleType intermediates) {
    Schedule fused = device.runs_groups_as_loops
                         ? choose_sweeps(shape, device, FusionLimits::of(shape, device))
                         : choose_fusion(shape, device);
    return completed(std::move(fused), shape, device, intermediates);
}

std::optional<BlockShape> default_block(const GraphShape& shape, const Pass& pass,
                                        const hal::Description& device) {
    if (pass.has_line_buffers() && !device.runs_groups_as_loops) {
        return choose_sweep_block(pass, shape, device);
    }
    if (has_patches(device) && !pass.window) {
        return choose_patch_block(shape, pass, device);
    }
    const Reach direct_reach = pass.has_line_buffers() ? Reach{} : direct_reach_of(shape, pass);
    BlockShape block = choose_block(device, direct_reach);
    if (has_short_vertical_taps(shape, pass)) {
        block.size.height = heuristics::cpu_rows_per_step;
    }
    return block;
}

Schedule unfused_schedule(const GraphShape& shape, const hal::Description& device,
                          SampleType intermediates) {
    Schedule schedule;
    for (const NodeShape& node : shape.nodes) {
        schedule.nodes.push_back({.is_stored = node.may_be_stored()});
    }
    schedule.edges.resize(shape.edges.size(), Schedule::Access::direct);
    schedule = completed(std::move(schedule), shape, device, intermediates);
    for (Schedule::Node& node : schedule.nodes) {
        make_plain(node.block);
    }
    make_plain(schedule.copy_block);
    return schedule;
}

}  // namespace polyglaze::image
