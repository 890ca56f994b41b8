#include "image/plan/block_shape.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace polyglaze::image {
namespace {

constexpr std::int64_t bytes_per_cell = 4 * sizeof(float);
constexpr std::int64_t floats_per_cache_line = 16;

}  // namespace

Size LineBuffer::size(const BlockShape& block) const {
    const std::int64_t width = block.size.width + 2 * margin.x;
    const auto least_rows = static_cast<std::uint64_t>(block.size.height + 2 * halo.y);
    const auto rows = static_cast<std::int64_t>(std::bit_ceil(least_rows));
    // An odd row length spreads a column over the sets of a CPU's cache, or over the banks of a
    // GPU's shared memory.
    if (block.runs_as_loop) {
        return {(divide_up(width, floats_per_cache_line) | 1) * floats_per_cache_line, rows};
    }
    return {is_nested ? width + 1 : width, rows};
}

std::int64_t LineBuffer::rows_ahead(const Graph& graph) const {
    const std::int64_t own = graph.edges[edge].footprint.reach.y;
    return fills ? std::max(own, graph.edges[*fills].footprint.reach.y) : own;
}

std::int64_t cells_in(std::span<const LineBuffer> buffers, const BlockShape& block) {
    std::int64_t cells = 0;
    for (const LineBuffer& buffer : buffers) {
        cells += buffer.size(block).pixels();
    }
    return cells;
}

std::int64_t reserved_cells(std::span<const LineBuffer> buffers, const BlockShape& block) {
    // An odd number of cache lines keeps the arrays of the four channels out of the same sets.
    const auto lines =
        static_cast<std::int64_t>(block.reserved_bytes) / bytes_per_cell / floats_per_cache_line;
    const std::int64_t odd_lines = lines - (lines + 1) % 2;
    return std::max(cells_in(buffers, block), odd_lines * floats_per_cache_line);
}

std::uint64_t shared_bytes(std::span<const LineBuffer> buffers, const BlockShape& block) {
    return static_cast<std::uint64_t>(cells_in(buffers, block) * bytes_per_cell);
}

std::string describe(const BlockShape& block) {
    std::string text = fmt::format("blocks of {}x{}", block.size.width, block.size.height);
    if (block.is_vectorized()) {
        text += fmt::format(", in vectors of {}", block.invocations);
    } else if (!block.runs_as_loop) {
        text += fmt::format(", {} invocations", block.invocations);
    }
    if (block.pixels_per_invocation > 1) {
        text += fmt::format(" of {} pixels", block.pixels_per_invocation);
    }
    if (block.max_unrolled_halo > 0) {
        text += fmt::format(", unrolled up to a reach of {}", block.max_unrolled_halo);
    }
    return text + fmt::format(", in columns of up to {} rows", block.max_column_rows);
}

}  // namespace polyglaze::image
