#include "image/codegen/windows/bind_window.hpp"

#include <algorithm>

#include "image/codegen/windows/rank_bytes.hpp"
#include "image/codegen/windows/sliding_bands.hpp"
#include "image/codegen/windows/sliding_rows.hpp"

namespace polyglaze::image {
namespace {

const StageCall& call_of_window(const Graph& graph, const Pass& pass) {
    return std::get<StageCall>(graph.nodes[graph.edges[pass.window->edges.back()].to].operation);
}

/// The length of equal parts of `whole`, as multiples of `unit`, that are about `longest` at most.
std::int64_t even_part(std::int64_t whole, std::int64_t longest, std::int64_t unit = 1) {
    return divide_up(divide_up(whole, divide_up(whole, longest)), unit) * unit;
}

Size sliding_rows_block(const Pass& pass, const Reach& reach, const Size& area) {
    const bool is_mean = pass.window->operation == WindowOperation::mean;
    const std::int64_t usual =
        is_mean ? heuristics::mean_block_width : heuristics::extreme_block_width;
    const std::int64_t widest = std::max(usual, heuristics::sliding_edge_per_radius * reach.x);
    const std::int64_t width = even_part(area.width, widest, row_overshoot);
    const std::int64_t columns = divide_up(area.width, width);
    const std::int64_t threads =
        divide_up(pass.block.min_groups, heuristics::groups_per_compute_unit);
    const std::int64_t cheap_cuts =
        area.height / (heuristics::sliding_edge_per_radius * reach.y + 1);
    const std::int64_t cuts =
        std::max(std::min(divide_up(pass.block.min_groups, columns), cheap_cuts),
                 divide_up(threads, columns));
    return {width, divide_up(area.height, cuts)};
}

Size rank_block(const Reach& reach, const Size& area) {
    const bool always_sorts = 2 * std::max(reach.x, reach.y) + 1 > codegen::max_side_for_bytes;
    const auto edge = [&](std::int64_t radius, std::int64_t whole) {
        const std::int64_t usual = rank_block_edge(radius);
        return even_part(whole,
                         always_sorts ? std::min(usual, heuristics::max_sorted_edge) : usual);
    };
    return {edge(reach.x, area.width), edge(reach.y, area.height)};
}

/// A work group's columns start where a band does. The strips are cut into whole waves of resident
/// groups, unless the groups would then do little but fill their rings.
Size sliding_bands_block(const PassKernel::Window& kernel, const Pass& pass, const Reach& reach,
                         const Rect& area) {
    const std::int64_t unused = reach.x == 0 ? 0 : 2 * reach.x + area.left % band_pixels;
    const std::int64_t width =
        (codegen::columns_of_band_group(kernel) - unused) / band_pixels * band_pixels;
    if (reach.y == 0) {
        return {width, 1};
    }
    const Size size = area.size();
    const auto rows_for = [&](std::int64_t waves) {
        const std::int64_t cuts = waves * pass.block.min_groups / divide_up(size.width, width);
        return divide_up(size.height, std::max<std::int64_t>(cuts, 1));
    };
    const bool is_long = rows_for(2) >= heuristics::long_band_group_rows_per_radius * reach.y;
    const std::int64_t rows = std::max(rows_for(is_long ? 2 : 1),
                                       reach.y * heuristics::min_band_group_rows_percent / 100);
    return {width,
            even_part(size.height, std::min(rows, heuristics::max_band_group_rows), band_pixels)};
}

/// Each invocation reads whole columns. A run with a short halo gives up some pixels, so that no
/// invocation has to read two.
Size rank_runs_block(const Pass& pass, const Reach& reach) {
    const std::int64_t invocations = pass.block.invocations;
    const std::int64_t halo = 2 * reach.x;
    return {4 * halo <= invocations ? invocations - halo : invocations, 1};
}

Size gpu_window_block(const PassKernel::Window& kernel, const Pass& pass, const Reach& reach,
                      const Rect& area) {
    const WindowGroup& group = kernel.group;
    switch (group.algorithm) {
        case WindowGroup::Algorithm::bands: return sliding_bands_block(kernel, pass, reach, area);
        case WindowGroup::Algorithm::bit_planes:
            return {group.tile.width, group.tile.rows - 2 * reach.y};
        default: return rank_runs_block(pass, reach);
    }
}

void bind_sliding_rows(const PassKernel::Window& kernel, const Reach& reach, const Size& block,
                       compute::KernelArguments& arguments) {
    const std::int64_t stride = codegen::sliding_row_stride(block.width, reach);
    set_integers(kernel.stride, {stride}, arguments);
    set_integers(kernel.cells, {stride * codegen::sliding_row_count(reach)}, arguments);
    set_integers(kernel.band_rows, {codegen::band_rows_for(reach.y)}, arguments);
}

void bind_rank_blocks(const PassKernel::Window& kernel, const Reach& reach, const Size& block,
                      compute::KernelArguments& arguments) {
    const Size extent = Rect::of(block).grown(reach).size();
    set_integers(kernel.stride, {codegen::rank_plane_stride(extent)}, arguments);
    set_integers(kernel.cells, {codegen::rank_cell_count(block, extent)}, arguments);
    set_integers(kernel.counters, {codegen::byte_counters_for(extent.width)}, arguments);
}

}  // namespace

void bind_window(const PassKernel::Window& kernel, const Graph& graph, const Pass& pass,
                 compute::KernelArguments& arguments) {
    const Reach reach = pass.window->reach(graph);
    set_integers(kernel.reach, {reach.x, reach.y}, arguments);
    const StageCall& call = call_of_window(graph, pass);
    if (kernel.operation == WindowOperation::rank) {
        set_integers(kernel.rank, {call.uniforms[call.window.rank_word]}, arguments);
    }
    if (kernel.has_levels) {
        const SampleLevels& levels = call.window.levels;
        const auto parts = static_cast<double>(levels.parts);
        const std::int64_t radix = divide_up(levels.count(), 256);
        set_floats(kernel.level_scale,
                   std::array{levels.lowest, levels.step, parts / levels.step,
                              static_cast<double>(radix) / parts, 1 / parts},
                   arguments);
        set_integers(kernel.level_digits, {radix, divide_up(1 << 24, radix)}, arguments);
    }
}

std::array<std::uint64_t, 3> bind_window_area(const PassKernel::Window& kernel, const Graph& graph,
                                              const Pass& pass, const Rect& area,
                                              compute::KernelArguments& arguments) {
    const Reach reach = pass.window->reach(graph);
    const bool is_rank = kernel.operation == WindowOperation::rank;
    const Size size = area.size();
    Size block;
    if (kernel.runs_as_loop) {
        block = is_rank ? rank_block(reach, size) : sliding_rows_block(pass, reach, size);
        (is_rank ? bind_rank_blocks : bind_sliding_rows)(kernel, reach, block, arguments);
    } else {
        block = gpu_window_block(kernel, pass, reach, area);
    }
    set_integers(kernel.area, {area.left, area.top, area.right, area.bottom}, arguments);
    set_integers(kernel.block_size, {block.width, block.height}, arguments);
    return {static_cast<std::uint64_t>(divide_up(size.width, block.width)),
            static_cast<std::uint64_t>(divide_up(size.height, block.height)), 1};
}

}  // namespace polyglaze::image
