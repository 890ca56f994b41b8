#include "image/io/spill_file.hpp"

#include <algorithm>
#include <vector>

namespace polyglaze::image {
namespace {

/// The part of an area that lies in one page.
struct PagePart {
    std::uint64_t in_file = 0;
    std::uint64_t in_area = 0;  ///< Where it starts, when the area is packed.
    std::uint64_t file_pitch = 0;
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 0;
};

void for_each_part(const PageGrid& grid, const Rect& area, const Packing& packing,
                   const auto& visit) {
    const auto offset = [&](const Rect& part, const Rect& frame) {
        const Rect inner = part.relative_to(frame);
        return packing.bytes({inner.top * frame.size().width + inner.left, 1});
    };
    grid.for_each_in(area, [&](std::int64_t index) {
        const Rect page = grid.rect_of(index);
        const Rect part = page.intersection(area);
        visit(PagePart{.in_file = index * packing.bytes(PageGrid::page) + offset(part, page),
                       .in_area = offset(part, area),
                       .file_pitch = packing.bytes({page.size().width, 1}),
                       .row_bytes = packing.bytes({part.size().width, 1}),
                       .rows = static_cast<std::uint64_t>(part.size().height)});
    });
}

}  // namespace

/// Each part is read in one call, with the bytes between its rows.
TileReader SpillFile::reader(const Rect& area, const Packing& packing) {
    return [file = file_, grid = grid_, area, packing](std::byte* to) {
        const std::uint64_t pitch = packing.bytes({area.size().width, 1});
        std::vector<std::byte> bytes;
        for_each_part(grid, area, packing, [&](const PagePart& part) {
            bytes.resize((part.rows - 1) * part.file_pitch + part.row_bytes);
            file->read(part.in_file, bytes);
            for (std::uint64_t row = 0; row < part.rows; ++row) {
                std::copy_n(&bytes[row * part.file_pitch], part.row_bytes,
                            to + part.in_area + row * pitch);
            }
        });
    };
}

/// The bytes between a part's rows belong to other tiles, so such rows are written one by one.
TileWriter SpillFile::writer(const Rect& area, const Packing& packing) {
    return [file = file_, grid = grid_, area, packing](const std::byte* from) {
        const std::uint64_t pitch = packing.bytes({area.size().width, 1});
        std::vector<std::byte> bytes;
        for_each_part(grid, area, packing, [&](const PagePart& part) {
            bytes.resize(part.rows * part.row_bytes);
            for (std::uint64_t row = 0; row < part.rows; ++row) {
                std::copy_n(from + part.in_area + row * pitch, part.row_bytes,
                            &bytes[row * part.row_bytes]);
            }
            const std::uint64_t at_once = part.row_bytes == part.file_pitch ? part.rows : 1;
            for (std::uint64_t row = 0; row < part.rows; row += at_once) {
                file->write(part.in_file + row * part.file_pitch,
                            {&bytes[row * part.row_bytes], at_once * part.row_bytes});
            }
        });
    };
}

}  // namespace polyglaze::image
