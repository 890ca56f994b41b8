#include "image/codegen/block_code.hpp"

#include <algorithm>

#include "base/text.hpp"

// Blocks are anchored to the image, not to the tile, so a pixel meets the same instructions under
// any tiling. A ring runs ahead of the block by its reach, its `lead`.

namespace polyglaze::image {
namespace {

using base::append_line;

constexpr std::string_view block_header = R"(const ivec2 block = ivec2({0}, {1});
const int invocations = {2}, lanes = {3};
layout(local_size_x = {2}, local_size_y = {3}) in;
uniform ivec4 area;
uniform int column_rows;
uniform int rows_ahead;
int left;    // Of the column, in the image.
ivec2 cell;  // What is being computed: its x from `left`, and its row in the image.
)";

/// A pixel outside the area is computed as if it were one inside, and dropped.
constexpr std::string_view main_start = R"(void finish_cell() {
    ivec2 own = ivec2(left + cell.x, cell.y);
    ivec2 p = clamp(own, area.xy, area.zw - 1);
    vec4 color = compute(p);
    if (p == own) {
        store_result(p, color);
    }
}
void main() {
    left = (int(uint(area.x) / uint(block.x)) + int(gl_WorkGroupID.x)) * block.x;
    int top = (area.y & -block.y) + int(gl_WorkGroupID.y) * column_rows;
    int bottom = min(top + column_rows, area.w);
    int id = int(gl_LocalInvocationID.x), lane = int(gl_LocalInvocationID.y);
    int first = max(area.x - left, 0) & -invocations;
    int end = (min(area.z - left, block.x) + invocations - 1) & -invocations;
)";

// Each of these calls {0} for the cells of a block that has {1} more on either side, from row {2}.

/// Only for the vectors that the area needs.
constexpr std::string_view sweep_in_vectors =
    R"(            for (int x = first - {1}; x < end + {1}; x += invocations) {{
                cell = ivec2(x + id, {2});
                {0}();
            }}
)";

/// Invocations stand side by side and their lanes above each other, or else the other way round.
constexpr std::string_view sweep_in_rounds =
    R"(            const uint width = block.x + 2 * {1}, count = width * block.y / lanes;
            for (uint start = 0u; start < count; start += invocations) {{
                uint i = start + uint(id);
                if (count % invocations == 0u || i < count) {{
                    cell = ivec2(-{1}, {2}) + {3};
                    {0}();
                }}
            }}
)";
constexpr std::string_view lanes_down = "ivec2(i % width, i / width * lanes + lane)";
constexpr std::string_view lanes_across = "ivec2(i / block.y * lanes + lane, i % block.y)";

struct Sweep {
    std::string function;
    std::string condition;
    std::int64_t margin = 0;
    std::string row;
    bool reads_across = false;  ///< Lanes that lie along the taps share their cells.
};

void append_sweep(std::string& text, const BlockShape& block, const Sweep& sweep) {
    append_line(text, "        if ({}) {{", sweep.condition);
    text += fmt::format(fmt::runtime(block.runs_as_loop ? sweep_in_vectors : sweep_in_rounds),
                        sweep.function, sweep.margin, sweep.row,
                        sweep.reads_across ? lanes_across : lanes_down);
    text += "        }\n";
}

/// Returns whether there are any.
bool append_fills(std::string& text, const Pass& pass, bool those_that_fill_others) {
    const std::size_t length = text.size();
    for (std::size_t index = 0; index < pass.line_buffers.size(); ++index) {
        const LineBuffer& ring = pass.line_buffers[index];
        const bool fills_another = ring.fills.has_value();
        const std::string name = ring_name(index);
        if (fills_another == those_that_fill_others) {
            const bool reads_across = ring.is_nested && !fills_another && ring.halo.x == 0;
            append_sweep(text, pass.block,
                         {name + "_fill", fmt::format("y + block.y + 2 * {}_lead > top", name),
                          ring.margin.x, fmt::format("y + {}_lead", name), reads_across});
        }
    }
    return text.size() > length;
}

std::int64_t rows_per_column(const BlockShape& block, std::int64_t columns, std::int64_t height,
                             std::int64_t rows_ahead) {
    const std::int64_t most_cuts =
        std::max<std::int64_t>(height / std::max<std::int64_t>(2 * rows_ahead, 1), 1);
    const std::int64_t cuts = std::max(divide_up(height, block.max_column_rows),
                                       std::min(divide_up(block.min_groups, columns), most_cuts));
    return divide_up(divide_up(height, cuts), block.size.height) * block.size.height;
}

}  // namespace

std::string block_declarations(const BlockShape& block) {
    return fmt::format(block_header, block.size.width, block.size.height, block.invocations,
                       block.pixels_per_invocation);
}

std::string ring_name(std::size_t index) {
    return fmt::format("ring{}", index);
}

std::string ring_functions(const Pass& pass, std::size_t index, const std::string& value) {
    const LineBuffer& ring = pass.line_buffers[index];
    const std::string name = ring_name(index);
    const Size size = ring.size(pass.block);
    std::string text;
    append_line(text, "uniform int {}_lead;\nint {}_index(ivec2 offset) {{", name, name);
    append_line(text, "    return (((cell.y + offset.y) & {}) * {} + {} + cell.x) + offset.x;\n}}",
                size.height - 1, size.width, ring.margin.x);
    // A vector's lanes are neighboring pixels, so on a CPU each channel has cells of its own.
    const std::string_view parts = pass.block.runs_as_loop ? "r g b a" : "rgba";
    std::string store;
    std::string load;
    for (const std::string_view part : base::split(parts, ' ')) {
        append_line(text, "shared {} {}_{}[{}];", part.size() == 1 ? "float" : "vec4", name, part,
                    size.pixels());
        store += fmt::format("{0}_{1}[i] = color.{1}; ", name, part);
        load += fmt::format("color.{1} = {0}_{1}[i]; ", name, part);
    }
    append_line(text, "void {}_fill() {{\n    vec4 color = {}(ivec2(left + cell.x, cell.y));", name,
                value);
    append_line(text, "    int i = {}_index(ivec2(0));\n    {}\n}}", name, store);
    // Along an axis with no halo, the offset is known to be 0.
    append_line(
        text,
        "vec4 {0}_cell(ivec2 offset) {{\n    int i = {0}_index(offset * ivec2({1:d}, {2:d}));",
        name, ring.halo.x != 0, ring.halo.y != 0);
    append_line(text, "    vec4 color = vec4(1);\n    {}\n    return color;\n}}", load);
    return text;
}

std::string block_main(const Pass& pass, std::string_view first, std::string_view last) {
    constexpr std::string_view barrier = "        barrier();\n";
    std::string text(main_start);
    append_line(text, "    {}\n    for (int y = top - rows_ahead; y < bottom; y += block.y) {{",
                first);
    const bool has_inner_rings = append_fills(text, pass, true);
    text += has_inner_rings ? barrier : "";
    const bool has_rings = append_fills(text, pass, false);
    text += has_rings ? barrier : "";
    append_sweep(text, pass.block, {"finish_cell", "y >= top", 0, "y"});
    // The barrier after the inner rings' next fill would do the same.
    text += has_rings && !has_inner_rings ? barrier : "";
    append_line(text, "    }}\n    {}\n}}", last);
    return text;
}

std::array<std::uint64_t, 3> bind_area(const Graph& graph, const Pass& pass, const Rect& area,
                                       compute::ShaderArguments& arguments) {
    const Size& block = pass.block.size;
    std::int64_t rows_ahead = 0;
    for (std::size_t index = 0; index < pass.line_buffers.size(); ++index) {
        const std::int64_t lead = pass.line_buffers[index].rows_ahead(graph);
        arguments.set(ring_name(index) + "_lead", {lead});
        rows_ahead = std::max(rows_ahead, divide_up(2 * lead, block.height) * block.height);
    }
    const std::int64_t columns = divide_up(area.right, block.width) - area.left / block.width;
    const std::int64_t height = area.bottom - area.top / block.height * block.height;
    const std::int64_t rows = rows_per_column(pass.block, columns, height, rows_ahead);
    arguments.set("area", {area.left, area.top, area.right, area.bottom});
    arguments.set("column_rows", {rows});
    arguments.set("rows_ahead", {rows_ahead});
    return {static_cast<std::uint64_t>(columns),
            static_cast<std::uint64_t>(divide_up(height, rows)), 1};
}

}  // namespace polyglaze::image
