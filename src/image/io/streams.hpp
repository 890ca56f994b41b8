#pragma once

#include "image/io/tile_io.hpp"
#include "polyglaze/region.hpp"

// The application's callbacks as a tile source or a tile sink. Each holds the rows that unfinished
// tiles need, and no more. The packing must be interleaved, and the callback must outlive the
// object. An error from the callback arrives as a `CallbackException`.

namespace polyglaze::image {

std::shared_ptr<TileSource> make_stream_source(const RegionSource& source, const Size& size,
                                               const PixelFormat& format);

std::shared_ptr<TileSink> make_stream_sink(const RegionSink& sink, const Size& size,
                                           const PixelFormat& format);

}  // namespace polyglaze::image
