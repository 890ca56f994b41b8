#include "image/plan/block_shape.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace polyglaze::image {

Size halved_to(Size patch, std::int64_t max_pixels) {
    while (patch.pixels() > std::max<std::int64_t>(max_pixels, 1)) {
        (patch.height > 1 ? patch.height : patch.width) /= 2;
    }
    return patch;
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
    if (block.patch.pixels() > 1) {
        text += fmt::format(" of {}x{} pixels", block.patch.width, block.patch.height);
    }
    if (block.access_bytes > 0) {
        text += fmt::format(", storing {} bytes at once", block.access_bytes);
    }
    if (block.reuses_rows) {
        text += ", reusing rows";
    }
    if (block.max_unrolled_halo > 0) {
        text += fmt::format(", unrolled up to a reach of {}", block.max_unrolled_halo);
    }
    if (block.max_window_rows > 0) {
        text += fmt::format(", with up to {} rows in registers", block.max_window_rows);
    }
    text += block.overlays_buffers ? ", with overlaid buffers" : "";
    return text + fmt::format(", in columns of up to {} rows", block.max_column_rows);
}

}  // namespace polyglaze::image
