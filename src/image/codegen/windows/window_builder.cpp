#include "image/codegen/windows/window_builder.hpp"

#include <algorithm>

#include "image/codegen/windows/rank_blocks.hpp"
#include "image/codegen/windows/rank_planes.hpp"
#include "image/codegen/windows/rank_runs.hpp"
#include "image/codegen/windows/sliding_bands.hpp"
#include "image/codegen/windows/sliding_rows.hpp"

namespace polyglaze::image::codegen {

WindowBuilder::WindowBuilder(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                             const PixelWriter& write)
    : builder_(builder),
      kernel_(kernel),
      window_(kernel.window.value()),
      pixels_(pixels),
      write_(write),
      block_(builder.part_of_group(window_.area, window_.block_size)) {
    find_distinct_channels();
}

/// The builder reuses equal computations, so channels that are sure to be equal are one value. The
/// statements of this trial are dropped.
void WindowBuilder::find_distinct_channels() {
    ir::Values values;
    builder_.ir_builder().nested([&] { values = ir::values_of(read_color(block_.first)); });
    values.resize(kernel_.is_opaque(window_.first) ? alpha_channel : values.size());
    for (std::size_t channel = 0; channel < values.size(); ++channel) {
        const std::size_t first = std::ranges::find(values, values[channel]) - values.begin();
        source_of_.at(channel) = first == channel ? distinct_.size() : source_of_.at(first);
        if (first == channel) {
            distinct_.push_back(channel);
        }
    }
}

Number WindowBuilder::image_width() const {
    const PassKernel::Edge& edge = kernel_.node_of(window_.first)->edges[0];
    return builder_.integer_pair(edge.last_pixel, "last_pixel").x + 1;
}

Color WindowBuilder::read_color(const Vec2& pixel) const {
    const PassKernel::Edge& edge = kernel_.node_of(window_.first)->edges[0];
    const Vec2 at = pixels_.position_in(edge, pixel);
    return pixels_.evaluate(edge.from, {at, at}, {});
}

Numbers WindowBuilder::read(const Vec2& pixel) const {
    const Color color = read_color(pixel);
    Numbers values;
    for (const std::size_t channel : distinct_) {
        values.push_back(color[channel]);
    }
    return values;
}

void WindowBuilder::write(const Vec2& pixel, const Numbers& values, Number is_wanted) const {
    Color of_window;
    for (const std::optional<std::size_t> source : source_of_) {
        of_window.push_back(source ? values[*source] : builder_.real(1));
    }
    const auto finish = [&](PassKernel::Producer producer, const Color& color) {
        return producer == window_.last ? of_window : color;
    };
    const Color color =
        pixels_.evaluate(kernel_.result, {block_.clamped(pixel), pixel}, {.finish = finish});
    only_if(is_wanted, [&] { write_(pixel, color); });
}

Number WindowBuilder::join(Number a, Number b) const {
    switch (window_.operation) {
        case WindowOperation::min: return min(a, b);
        case WindowOperation::max: return max(a, b);
        default: return a + b;
    }
}

Numbers WindowBuilder::join(const Numbers& a, const Numbers& b) const {
    return ir::map_components({a, b}, [&](const Numbers& pair) { return join(pair[0], pair[1]); });
}

/// A product with the rounded reciprocal could make an opaque alpha a little less than 1.
Number WindowBuilder::finish(Number joined, Number count) const {
    if (window_.operation != WindowOperation::mean) {
        return joined;
    }
    const Number divisor = to_float(count);
    return select(joined.equals(divisor), 1, joined * (1 / divisor));
}

void repeat_last_cell(const ir::ArrayRef& cells, Number end) {
    const Number last = cells[end - 1];
    parallel_for(end, end + row_overshoot, [&](Number cell) { cells.store(cell, {last}); });
}

void emit_sliding_window(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                         const PixelWriter& write) {
    const WindowBuilder window(builder, kernel, pixels, write);
    const bool is_rank = window.kernel().operation == WindowOperation::rank;
    builder.ir_builder().program().group_size[0] =
        static_cast<std::uint32_t>(window.kernel().group.invocations);
    if (window.kernel().runs_as_loop) {
        (is_rank ? emit_rank_blocks : emit_sliding_rows)(window);
        return;
    }
    switch (window.kernel().group.algorithm) {
        case WindowGroup::Algorithm::bands: emit_sliding_bands(window); break;
        case WindowGroup::Algorithm::bit_planes: emit_rank_planes(window); break;
        case WindowGroup::Algorithm::radix_runs: emit_rank_runs(window); break;
    }
}

}  // namespace polyglaze::image::codegen
