#include "image/plan/cost/patch_choice.hpp"

#include <algorithm>
#include <bit>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

using heuristics::PatchLayout;

/// How a pass reads an input. Of several ways, the later one decides the blocks.
enum class ReadPattern : std::uint8_t {
    rows,           ///< Each pixel reads one, and a row reads along a row.
    columns,        ///< The same, but a row reads along a column.
    vertical_taps,  ///< A pixel reads several of one column.
    scattered,      ///< A few reads at computed positions.
    small_stencil,  ///< See `EdgeShape::is_small_stencil`.
    enlarged,       ///< See `EdgeShape::repeats_rows`.
    taps,           ///< Loops over taps.
};

bool reads_in_loop(const EdgeShape& edge) {
    return edge.reads >= compiler::StageInput::many_reads;
}

/// The reads of a gathering edge that each pixel adds to a patch, outside loops.
std::uint64_t added_reads(const EdgeShape& edge) {
    if (edge.is_small_stencil()) {
        return heuristics::unshared_reads_of_small_stencil;
    }
    return edge.gathers && !reads_in_loop(edge) ? edge.reads : 0;
}

ReadPattern pattern_of(const EdgeShape& edge) {
    if (!edge.gathers) {
        return ReadPattern::rows;
    }
    if (edge.is_mapped && edge.halo.x == 0 && edge.steps[0] != PixelMap::Steps{}) {
        if (edge.steps[0][0] == 0) {
            return ReadPattern::columns;
        }
        return edge.halo.y == 0 ? ReadPattern::rows : ReadPattern::vertical_taps;
    }
    if (edge.repeats_rows()) {
        return ReadPattern::enlarged;
    }
    if (edge.is_small_stencil()) {
        return ReadPattern::small_stencil;
    }
    return reads_in_loop(edge) ? ReadPattern::taps : ReadPattern::scattered;
}

PatchLayout layout_for(ReadPattern pattern) {
    switch (pattern) {
        case ReadPattern::rows: return heuristics::patches_for_rows;
        case ReadPattern::columns: return heuristics::patches_for_columns;
        case ReadPattern::vertical_taps: return heuristics::patches_for_vertical_taps;
        case ReadPattern::scattered: return heuristics::patches_for_scattered_reads;
        case ReadPattern::small_stencil: return heuristics::patches_for_small_stencils;
        case ReadPattern::enlarged: return heuristics::patches_for_enlarging;
        default: return heuristics::patches_for_taps;
    }
}

/// Loading ahead pays for a source's pixels. An intermediate image's floats take too many
/// registers.
bool reads_only_sources(const GraphShape& shape, const Pass& pass) {
    return std::ranges::all_of(
        pass.inputs, [&](const Pass::Input& input) { return shape.nodes[input.node].is_source(); });
}

/// Where a CPU runs the invocations as the lanes of vectors, wide accesses gain nothing, and each
/// copy of a pixel's code takes long to build. So it gets a patch only if the pixels share work.
PatchLayout for_cpu_driver(PatchLayout layout, ReadPattern pattern) {
    layout.access_bytes = 0;
    layout.early_loads = 0;
    if (pattern == ReadPattern::small_stencil) {
        return heuristics::patches_for_taps;
    }
    if (pattern == ReadPattern::rows || pattern == ReadPattern::columns ||
        pattern == ReadPattern::scattered) {
        layout.blocks_in_column = layout.patch.pixels();
        layout.patch = {1, 1};
    }
    return layout;
}

}  // namespace

BlockShape choose_patch_block(const GraphShape& shape, const Pass& pass,
                              const hal::Description& device) {
    ReadPattern pattern = ReadPattern::rows;
    std::uint64_t code_size = 0;
    std::uint64_t reads = 0;
    for (const NodeId node : pass.computed) {
        for (const EdgeId id : shape.nodes[node].inputs.ids()) {
            const EdgeShape& edge = shape.edges[id];
            pattern = std::max(pattern, pattern_of(edge));
            reads += added_reads(edge);
        }
        code_size += shape.nodes[node].code_size;
    }
    PatchLayout layout = layout_for(pattern);
    if (device.kind == DeviceKind::cpu) {
        layout = for_cpu_driver(layout, pattern);
    }
    const std::uint64_t max_pixels =
        std::min(heuristics::max_code_size_of_patch / std::max<std::uint64_t>(code_size, 1),
                 heuristics::max_reads_of_patch / std::max<std::uint64_t>(reads, 1));
    const Size patch = halved_to(layout.patch, static_cast<std::int64_t>(max_pixels));
    const Size size{layout.invocations.width * patch.width,
                    layout.invocations.height * patch.height};
    const auto max_invocations =
        static_cast<std::int64_t>(std::bit_floor(device.limits.max_group_size));
    const auto compute_units = static_cast<std::int64_t>(device.limits.compute_units);
    if (device.max_loop_iterations != 0) {
        layout.blocks_in_column =
            std::min(layout.blocks_in_column, heuristics::loop_limited_patch_blocks);
    }
    const bool has_two_versions = code_size <= heuristics::max_code_size_of_patch;
    return {.size = size,
            .invocations = std::min(layout.invocations.pixels(), max_invocations),
            .patch = patch,
            .access_bytes = has_two_versions ? layout.access_bytes : 0,
            .reuses_rows = pattern == ReadPattern::enlarged,
            .early_loads = reads_only_sources(shape, pass) ? layout.early_loads : 0,
            .max_column_rows = size.height * layout.blocks_in_column,
            .min_groups = heuristics::patch_invocations_per_compute_unit /
                          layout.invocations.pixels() * std::max<std::int64_t>(compute_units, 1)};
}

}  // namespace polyglaze::image
