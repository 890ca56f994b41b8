#pragma once

#include "image/io/tile_io.hpp"
#include "image/pixels/page_grid.hpp"
#include "os/scratch_file.hpp"

namespace polyglaze::image {

/// An image on the disk, in pages, so that it can be read in any direction. The packing must be
/// interleaved.
class SpillFile final : public TileSource, public TileSink {
public:
    explicit SpillFile(const Size& size) : grid_(size) {}

    TileReader reader(const Rect& area, const Packing& packing) override;
    TileWriter writer(const Rect& area, const Packing& packing) override;

private:
    PageGrid grid_;
    std::shared_ptr<const os::ScratchFile> file_ = std::make_shared<os::ScratchFile>();
};

}  // namespace polyglaze::image
