#include "image/io/spill_file.hpp"

#include <algorithm>
#include <vector>

namespace polyglaze::image {
namespace {

/// Rows of an area that lie one after the other in the file.
struct Stretch {
    std::uint64_t in_file = 0;
    std::uint64_t in_area = 0;  ///< Where the first starts, when the area is packed.
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 0;
};

std::vector<Stretch> stretches_of(const PageGrid& grid, const Rect& area, const Packing& packing) {
    const auto offset = [&](const Rect& part, const Rect& frame) {
        const Rect inner = part.relative_to(frame);
        return packing.bytes({inner.top * frame.size().width + inner.left, 1});
    };
    std::vector<Stretch> stretches;
    grid.for_each_in(area, [&](std::int64_t index) {
        const Rect page = grid.rect_of(index);
        Rect part = page.intersection(area);
        const std::int64_t rows = part.size().width == page.size().width ? part.size().height : 1;
        for (; part.top < part.bottom; part.top += rows) {
            stretches.push_back({index * packing.bytes(PageGrid::page) + offset(part, page),
                                 offset(part, area), packing.bytes({part.size().width, 1}),
                                 static_cast<std::uint64_t>(rows)});
        }
    });
    return stretches;
}

}  // namespace

TileReader SpillFile::reader(const Rect& area, const Packing& packing) {
    return [file = file_, grid = grid_, area, packing](std::byte* to) {
        const std::uint64_t pitch = packing.bytes({area.size().width, 1});
        std::vector<std::byte> bytes;
        for (const auto& [in_file, in_area, row_bytes, rows] : stretches_of(grid, area, packing)) {
            bytes.resize(rows * row_bytes);
            file->read(in_file, bytes);
            for (std::uint64_t row = 0; row < rows; ++row) {
                std::copy_n(&bytes[row * row_bytes], row_bytes, to + in_area + row * pitch);
            }
        }
    };
}

TileWriter SpillFile::writer(const Rect& area, const Packing& packing) {
    return [file = file_, grid = grid_, area, packing](const std::byte* from) {
        const std::uint64_t pitch = packing.bytes({area.size().width, 1});
        std::vector<std::byte> bytes;
        for (const auto& [in_file, in_area, row_bytes, rows] : stretches_of(grid, area, packing)) {
            bytes.resize(rows * row_bytes);
            for (std::uint64_t row = 0; row < rows; ++row) {
                std::copy_n(from + in_area + row * pitch, row_bytes, &bytes[row * row_bytes]);
            }
            file->write(in_file, bytes);
        }
    };
}

}  // namespace polyglaze::image
