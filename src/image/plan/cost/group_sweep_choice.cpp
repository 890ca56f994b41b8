#include "image/plan/cost/group_sweep_choice.hpp"

#include <algorithm>
#include <bit>

#include "image/plan/group_sweep.hpp"
#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

std::uint64_t code_size_of(const Pass& pass, const GraphShape& shape) {
    std::uint64_t size = 1;
    for (const NodeId node : pass.computed) {
        size += shape.nodes[node].code_size;
    }
    return size;
}

/// The loops that read line buffers.
std::int64_t depth_of(const Sweep& sweep) {
    return std::ranges::count_if(sweep, [](const RowLoop& loop) { return !loop.reads.empty(); });
}

/// Whether each line buffer is read along both axes. A longer run then shares little more.
bool has_only_square_stencils(const Sweep& sweep, const GraphShape& shape) {
    const auto is_square = [&](const RowLoop::Read& read) {
        const Reach& halo = shape.edges[read.edge].halo;
        return halo.x > 0 && halo.y > 0;
    };
    return std::ranges::all_of(
        sweep, [&](const RowLoop& loop) { return std::ranges::all_of(loop.reads, is_square); });
}

/// The code size of the largest stage whose loops would be unrolled for several reaches.
std::uint64_t largest_stage_with_versions(const Sweep& sweep, const GraphShape& shape) {
    std::uint64_t size = 0;
    for (const RowLoop& loop : sweep) {
        for (const RowLoop::Read& read : loop.reads) {
            const EdgeShape& edge = shape.edges[read.edge];
            if (edge.least_reach != edge.halo && edge.reads >= compiler::StageInput::many_reads) {
                size = std::max(size, shape.nodes[edge.to].code_size);
            }
        }
    }
    return size;
}

/// A run repeats the pass's code for each of its pixels. On a CPU, a long one takes seconds to
/// build.
std::int64_t longest_run(const Pass& pass, const GraphShape& shape,
                         const hal::Description& device) {
    const std::uint64_t fitting =
        std::bit_floor(heuristics::max_code_size_of_run / code_size_of(pass, shape));
    const bool gains_little =
        device.kind == DeviceKind::cpu || has_only_square_stencils(pass.sweep, shape);
    const std::int64_t most =
        gains_little ? heuristics::short_run_of_sweep : heuristics::max_run_of_sweep;
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(fitting), 1, most);
}

class SweepBlockChooser {
public:
    SweepBlockChooser(const Pass& pass, const GraphShape& shape, const hal::Description& device)
        : sweep_(pass.sweep),
          shape_(shape),
          device_(device),
          is_cpu_(device.kind == DeviceKind::cpu),
          longest_run_(longest_run(pass, shape, device)) {}

    std::optional<BlockShape> choose() const {
        const std::uint64_t limit = device_.limits.shared_memory;
        // A CPU runs one work group at a time on each core, so it has none to keep resident.
        const std::uint64_t preferred =
            is_cpu_ ? limit : std::min(limit, device_.preferred_shared_memory);
        std::optional<BlockShape> block = first_to_fit(preferred);
        // Taking more leaves few work groups resident. That is still better than no line buffer,
        // but worse than a pass for each of several.
        for (const std::uint64_t budget : {limit / 2, limit}) {
            if (!block && depth_of(sweep_) == 1) {
                block = first_to_fit(budget);
            }
        }
        return block;
    }

private:
    std::optional<BlockShape> first_to_fit(std::uint64_t budget) const {
        for (const heuristics::SweepBlock& candidate : heuristics::sweep_blocks) {
            const BlockShape block = block_from(candidate);
            const SweepLayout layout = lay_out(sweep_, shape_, block);
            if (suits(block, layout) && shared_bytes(sweep_, layout, block) <= budget) {
                return completed(block, layout);
            }
        }
        return std::nullopt;
    }

    BlockShape block_from(const heuristics::SweepBlock& candidate) const {
        const auto invocations = static_cast<std::int64_t>(
            std::bit_floor(std::min(heuristics::gpu_invocations, device_.limits.max_group_size)));
        const std::int64_t width = std::min(candidate.width, invocations);
        const std::int64_t run = std::min({candidate.run, longest_run_, width});
        return {.size = {width, run * invocations / width},
                .invocations = invocations,
                .pixels_per_invocation = run,
                .max_unrolled_halo = max_unrolled_halo(),
                .max_window_rows = heuristics::max_window_rows,
                // Barriers cost a GPU little, and the memory that is saved holds tables.
                .overlays_buffers = !is_cpu_};
    }

    std::int64_t max_unrolled_halo() const {
        if (is_cpu_) {
            return 0;  // Unrolling gains little there, and takes seconds to build.
        }
        if (device_.compiles_long_kernels_well) {
            return heuristics::gpu_max_unrolled_halo;
        }
        const bool would_be_long = largest_stage_with_versions(sweep_, shape_) >
                                   heuristics::max_code_size_of_versioned_stage;
        return would_be_long ? 0 : heuristics::max_unrolled_halo;
    }

    bool suits(const BlockShape& block, const SweepLayout& layout) const {
        const std::int64_t margin = std::ranges::max(layout, {}, &LoopLayout::margin).margin;
        // A margin costs the same however the pass is cut, unless the cut allows a wider block.
        const std::int64_t computed = block.size.width + (depth_of(sweep_) > 1 ? 2 * margin : 0);
        const bool is_mostly_halo =
            100 * written_width(layout, block) < heuristics::min_written_percent * computed;
        // Low blocks make many steps, and each step runs all loops over taps again.
        const bool takes_many_steps = device_.max_loop_iterations != 0 &&
                                      block.size.height < heuristics::loop_limited_block_rows;
        return is_feasible(layout, block) && !is_mostly_halo && !takes_many_steps &&
               registers_for(block, layout) <= heuristics::max_registers;
    }

    std::int64_t registers_for(const BlockShape& block, const SweepLayout& layout) const {
        // A run has the pixels that a loop reads, and those that it computes.
        constexpr std::int64_t channels = 4;
        const std::int64_t outputs = std::ranges::max(sweep_, {}, &RowLoop::outputs).outputs;
        return window_registers(sweep_, layout) + heuristics::registers_of_sweep +
               channels * block.pixels_per_invocation * (outputs + 1);
    }

    std::int64_t resident_groups(const BlockShape& block, const SweepLayout& layout) const {
        const std::int64_t fitting = heuristics::registers_of_compute_unit / block.invocations /
                                     registers_for(block, layout);
        if (window_registers(sweep_, layout) > 0) {
            // Left alone, a compiler takes all the registers that it can use for a window.
            return std::min(fitting, device_.can_limit_registers ? heuristics::max_resident_sweeps
                                                                 : heuristics::min_resident_sweeps);
        }
        const bool is_light = block.pixels_per_invocation <= heuristics::short_run_of_sweep;
        return std::min(fitting, is_light ? heuristics::max_resident_light_sweeps
                                          : heuristics::max_resident_sweeps);
    }

    std::int64_t max_column_rows(const BlockShape& block, std::int64_t lead) const {
        if (device_.max_loop_iterations != 0) {
            return heuristics::loop_limited_column_blocks * block.size.height;
        }
        // Where it is not known how many groups are resident, shorter ones end more nearly
        // together.
        const std::int64_t rows =
            heuristics::gpu_column_rows_per_halo * lead / (device_.can_limit_registers ? 1 : 2);
        return std::max(rows, heuristics::min_column_rows_of_sweep);
    }

    BlockShape completed(BlockShape block, const SweepLayout& layout) const {
        const auto units = static_cast<std::int64_t>(device_.limits.compute_units);
        const std::int64_t lead = std::ranges::max(layout, {}, &LoopLayout::lead).lead;
        block.resident_groups = resident_groups(block, layout);
        block.min_groups = std::max<std::int64_t>(units, 1) * block.resident_groups;
        block.max_column_rows = max_column_rows(block, lead);
        if (!is_cpu_) {
            block.early_loads = window_registers(sweep_, layout) > 0
                                    ? heuristics::early_loads_beside_windows
                                    : heuristics::early_loads;
            block.tries_opaque =
                device_.compiles_long_kernels_well && lead <= heuristics::max_window_rows;
        }
        return block;
    }

    const Sweep& sweep_;
    const GraphShape& shape_;
    const hal::Description& device_;
    bool is_cpu_;
    std::int64_t longest_run_;
};

}  // namespace

std::optional<BlockShape> choose_sweep_block(const Pass& pass, const GraphShape& shape,
                                             const hal::Description& device) {
    if (depth_of(pass.sweep) > 2 &&
        code_size_of(pass, shape) > heuristics::max_code_size_of_deep_sweep) {
        return std::nullopt;
    }
    return SweepBlockChooser(pass, shape, device).choose();
}

}  // namespace polyglaze::image
