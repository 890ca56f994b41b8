#pragma once

#include "image/io/ports.hpp"
#include "polyglaze/region.hpp"

// The application's callbacks as ports. Each holds the rows that unfinished tiles need, and no
// more. The packing must be interleaved, and the callback must outlive the port. Its errors are
// shielded.

namespace polyglaze::image {

std::shared_ptr<TileSource> feed_from(const RegionSource& source, const Size& size,
                                      const PixelFormat& format);

std::shared_ptr<TileSink> outlet_to(const RegionSink& sink, const Size& size,
                                    const PixelFormat& format);

}  // namespace polyglaze::image
