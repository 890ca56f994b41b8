#pragma once

#include <span>
#include <vector>

#include "image/io/tile_io.hpp"
#include "image/pixels/page_grid.hpp"
#include "image/pixels/tile_buffer.hpp"

namespace polyglaze::image {

/// The pages of an image that a device holds, for filters that may read anywhere.
///
/// Kernels mark each page that they read, and get arbitrary pixels for a page that is absent. So a
/// tile is run again until it has marked no absent page: then it has seen only the right pixels.
class PageCache {
public:
    PageCache(Packing packing, const Size& image, std::uint64_t memory, TileSource& source);

    /// The frames that hold the pages, one below the other, with the page table.
    const TileBuffer& tile_buffer() const { return frames_buffer_; }

    /// Waits for the kernels, then loads the pages that they missed and returns whether there were
    /// any. Raises `out_of_memory` if they read more pages than there are frames.
    bool load_missing();

private:
    using Entry = PageGrid::Entry;

    struct Frame {
        std::int64_t page = -1;
        std::uint64_t last_round = 0;
    };

    std::vector<std::int64_t> take_marks(std::span<Entry> table);
    void load(std::int64_t page, std::size_t frame, std::span<Entry> table);

    PageGrid grid_;
    Packing packing_;
    TileSource& source_;
    std::vector<Frame> frames_;
    std::uint64_t round_ = 0;
    TileBuffer frames_buffer_;
};

}  // namespace polyglaze::image
