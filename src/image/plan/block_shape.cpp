#include "image/plan/block_shape.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace polyglaze::image {

Size LineBuffer::size(const BlockShape& block) const {
    const std::int64_t width = block.size.width + 2 * margin.x;
    const auto least_rows = static_cast<std::uint64_t>(block.size.height + 2 * halo.y);
    const auto rows = static_cast<std::int64_t>(std::bit_ceil(least_rows));
    // An odd row length spreads a column over the banks of shared memory.
    return {is_nested ? width + 1 : width, rows};
}

std::int64_t LineBuffer::rows_ahead(const Graph& graph) const {
    const std::int64_t own = graph.edges[edge].footprint.reach.y;
    return fills ? std::max(own, graph.edges[*fills].footprint.reach.y) : own;
}

std::uint64_t shared_bytes(std::span<const LineBuffer> buffers, const BlockShape& block) {
    std::int64_t cells = 0;
    for (const LineBuffer& buffer : buffers) {
        cells += buffer.size(block).pixels();
    }
    return static_cast<std::uint64_t>(cells * bytes_per_cell);
}

std::string describe(const BlockShape& block) {
    if (block.runs_as_loop) {
        return fmt::format("columns up to {} wide{}", block.size.width,
                           block.is_vectorized ? ", in vectors" : "");
    }
    std::string text = fmt::format("blocks of {}x{}, {} invocations", block.size.width,
                                   block.size.height, block.invocations);
    if (block.pixels_per_invocation > 1) {
        text += fmt::format(" of {} pixels", block.pixels_per_invocation);
    }
    if (block.max_unrolled_halo > 0) {
        text += fmt::format(", unrolled up to a reach of {}", block.max_unrolled_halo);
    }
    return text + fmt::format(", in columns of up to {} rows", block.max_column_rows);
}

}  // namespace polyglaze::image
