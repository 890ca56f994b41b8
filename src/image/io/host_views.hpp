#pragma once

#include <memory>

#include "image/io/tile_io.hpp"

// The caller's memory as a tile source or a tile sink. `place` is where the view lies in its image.

namespace polyglaze::image {

std::shared_ptr<TileSource> make_view_source(const ConstImageView& pixels, const Rect& place);

/// Copies the pixels now, for a render that will overwrite them.
std::shared_ptr<TileSource> make_snapshot_source(const ConstImageView& pixels, const Rect& place);

std::shared_ptr<TileSink> make_view_sink(const ImageView& pixels, const Rect& place);

}  // namespace polyglaze::image
