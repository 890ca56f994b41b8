#include "image/codegen/bind_pass.hpp"

#include <algorithm>
#include <bit>

#include "image/codegen/windows/bind_window.hpp"
#include "image/plan/column_cuts.hpp"

namespace polyglaze::image {
namespace {

using compute::KernelArguments;

void bind_conversion(const PassKernel::Node& node, const color::Transform& transform,
                     KernelArguments& arguments) {
    for (std::size_t step = 0; step < transform.size(); ++step) {
        const std::vector<UniformSlot>& slots = node.operations[step].arguments;
        for (std::size_t i = 0; i < slots.size(); ++i) {
            set_floats(slots[i], transform[step].arguments[i], arguments);
        }
    }
}

void bind_node(const PassKernel::Node& node, const Graph& graph, NodeId id,
               KernelArguments& arguments) {
    const Graph::Node& source = graph.nodes[id];
    const auto* call = std::get_if<StageCall>(&source.operation);
    if (call == nullptr) {
        bind_conversion(node, std::get<Conversion>(source.operation).transform, arguments);
        return;
    }
    std::copy_n(call->uniforms.begin(), node.uniforms.words,
                arguments.words.begin() + node.uniforms.offset);
    for (std::size_t input = 0; input < node.edges.size(); ++input) {
        const Graph::Edge& edge = graph.edges[source.inputs[input]];
        bind_footprint(node.edges[input], edge.footprint, graph.nodes[edge.from].size, arguments);
    }
}

/// Columns are as long as the block shape allows, but are cut shorter to give the device enough
/// work groups.
std::int64_t rows_per_column(const BlockShape& block, std::int64_t columns, std::int64_t height) {
    const std::int64_t cuts =
        std::max(divide_up(height, block.max_column_rows), divide_up(block.min_groups, columns));
    return divide_up(divide_up(height, cuts), block.size.height) * block.size.height;
}

/// The columns and rows of the blocks that cover an area. They are aligned to the image.
Size blocks_over(const Rect& area, const Size& block) {
    return {divide_up(area.right, block.width) - area.left / block.width,
            divide_up(area.bottom, block.height) - area.top / block.height};
}

std::array<std::uint64_t, 3> bind_group_sweep(const PassKernel& kernel, const Graph& graph,
                                              const Pass& pass, const Rect& area,
                                              KernelArguments& arguments) {
    const std::int64_t step = pass.block.size.height;
    const Size blocks = blocks_over(area, {written_width(pass.layout, pass.block), step});
    const std::int64_t warmup_steps = divide_up(warmup_rows(pass.sweep, pass.layout, graph), step);
    const ColumnCuts cuts = cut_columns(pass.block, blocks, warmup_steps);
    set_integers(kernel.blocks.column_rows, {cuts.steps * step}, arguments);
    set_integers(kernel.sweep.longer_columns, {cuts.longer_parts}, arguments);
    set_integers(kernel.sweep.warmup_rows, {warmup_steps * step}, arguments);
    return {static_cast<std::uint64_t>(blocks.width), static_cast<std::uint64_t>(cuts.parts), 1};
}

/// The columns are sized for the area, and the line buffers for the columns.
std::array<std::uint64_t, 3> bind_sweep(const PassKernel::Sweep& sweep, const Graph& graph,
                                        const Pass& pass, const Rect& area,
                                        KernelArguments& arguments) {
    const Size column = column_size(pass.sweep, graph, pass.block, area.size());
    set_integers(sweep.area, {area.left, area.top, area.right, area.bottom}, arguments);
    set_integers(sweep.column_size, {column.width, column.height}, arguments);
    const SweepGeometry rings =
        geometry_of(pass.sweep, graph, {column.width, pass.block.size.height});
    for (std::size_t index = 0; index + 1 < rings.size(); ++index) {
        const PassKernel::RowLoop& loop = sweep.loops[index];
        const RingGeometry& ring = rings[index];
        set_integers(loop.lead, {ring.lead}, arguments);
        set_integers(loop.rows, {ring.rows}, arguments);
        set_integers(loop.margin, {ring.margin}, arguments);
        set_integers(loop.span, {ring.span}, arguments);
        set_integers(loop.stride, {ring.stride}, arguments);
        set_integers(loop.cells, {ring.rows * ring.stride}, arguments);
    }
    return {static_cast<std::uint64_t>(divide_up(area.size().width, column.width)),
            static_cast<std::uint64_t>(divide_up(area.size().height, column.height)), 1};
}

}  // namespace

void set_integers(const UniformSlot& slot, std::initializer_list<std::int64_t> numbers,
                  KernelArguments& arguments) {
    const auto to_word = [](std::int64_t number) { return static_cast<std::uint32_t>(number); };
    std::ranges::transform(numbers, arguments.words.begin() + slot.offset, to_word);
}

void set_floats(const UniformSlot& slot, std::span<const double> numbers,
                KernelArguments& arguments) {
    const auto to_word = [](double number) {
        return std::bit_cast<std::uint32_t>(static_cast<float>(number));
    };
    std::ranges::transform(numbers, arguments.words.begin() + slot.offset, to_word);
}

void bind_footprint(const PassKernel::Edge& edge, const Footprint& footprint, const Size& input,
                    KernelArguments& arguments) {
    if (edge.access == PassKernel::Edge::Access::in_place) {
        return;
    }
    const Reach reach = footprint.tolerated_reach();
    set_integers(edge.reach, {reach.x, reach.y}, arguments);
    set_integers(edge.last_pixel, {input.width - 1, input.height - 1}, arguments);
    if (edge.access == PassKernel::Edge::Access::mapped) {
        set_floats(edge.matrix, footprint.map.matrix(), arguments);
        set_integers(edge.shift, {footprint.map.shift(0), footprint.map.shift(1)}, arguments);
    }
}

KernelArguments make_arguments(const PassKernel& kernel) {
    KernelArguments arguments;
    arguments.buffers.resize(kernel.buffer_count);
    arguments.words.resize(kernel.word_count);
    return arguments;
}

void bind_parameters(const PassKernel& kernel, const Plan& plan, const Graph& graph,
                     const Pass& pass, KernelArguments& arguments) {
    for (std::size_t i = 0; i < kernel.nodes.size(); ++i) {
        bind_node(kernel.nodes[i], graph, pass.computed[i], arguments);
    }
    for (std::size_t i = 0; i < kernel.inputs.size(); ++i) {
        if (kernel.inputs[i].is_paged) {
            const Size& size = graph.nodes[pass.inputs[i].node].size;
            set_integers(kernel.inputs[i].size, {size.width, size.height}, arguments);
        }
    }
    for (std::size_t i = 0; i + 1 < kernel.sweep.loops.size(); ++i) {
        const Size& size = graph.nodes[pass.sweep[i].node].size;
        set_integers(kernel.sweep.loops[i].size, {size.width, size.height}, arguments);
    }
    if (kernel.window) {
        bind_window(*kernel.window, graph, pass, arguments);
    }
    if (kernel.counts_histogram()) {
        set_integers(kernel.bins, {plan.images[pass.output].packing.bins}, arguments);
    }
}

void bind_image(const PassKernel::Image& image, const Packing& packing, const TileBuffer& tile,
                KernelArguments& arguments) {
    arguments.buffers[image.buffer] = tile.buffer;
    if (image.is_paged) {
        arguments.buffers[image.page_table] = tile.page_table;
    }
    const Rect rect = tile.filled.value_or(tile.rect);
    set_integers(image.rect, {rect.left, rect.top, rect.right, rect.bottom}, arguments);

    const auto [x, y, row_step, pixel_step, channel_step] = addressing_of(tile, packing);
    if (image.storage == Storage::buffer) {
        const std::int64_t element = sample_size(image.type) * (image.has_pixel_elements() ? 4 : 1);
        set_integers(image.addressing, {x / element, row_step / element}, arguments);
        if (image.is_strided()) {
            set_integers(image.strides, {pixel_step / element, channel_step / element}, arguments);
        }
        if (image.prefetch.words != 0) {
            set_integers(image.prefetch, {row_step}, arguments);
        }
    } else {
        set_integers(image.addressing, {x, y, row_step}, arguments);
    }
}

std::array<std::uint64_t, 3> bind_area(const PassKernel& kernel, const Graph& graph,
                                       const Pass& pass, const Rect& area,
                                       KernelArguments& arguments) {
    if (kernel.window) {
        return bind_window_area(*kernel.window, graph, pass, area, arguments);
    }
    if (kernel.sweeps_on_cpu()) {
        return bind_sweep(kernel.sweep, graph, pass, area, arguments);
    }
    set_integers(kernel.blocks.area, {area.left, area.top, area.right, area.bottom}, arguments);
    if (kernel.sweeps_on_gpu()) {
        return bind_group_sweep(kernel, graph, pass, area, arguments);
    }
    const Size blocks = blocks_over(area, pass.block.size);
    const std::int64_t step = pass.block.size.height;
    const std::int64_t rows = rows_per_column(pass.block, blocks.width, blocks.height * step);
    set_integers(kernel.blocks.column_rows, {rows}, arguments);
    return {static_cast<std::uint64_t>(blocks.width),
            static_cast<std::uint64_t>(divide_up(blocks.height * step, rows)), 1};
}

}  // namespace polyglaze::image
