#pragma once

#include <functional>

#include "image/pixels/layout.hpp"

// Where tiles come from on the host, and where they go. Only the rendering thread calls a source or
// a sink. The readers and writers that it gets from them may run later, on any thread, and keep
// alive what they need.

namespace polyglaze::image {

/// Packs a tile's pixels into the memory that it is given.
using TileReader = std::function<void(std::byte*)>;

/// Stores the packed pixels of a tile.
using TileWriter = std::function<void(const std::byte*)>;

class TileSource {
public:
    virtual ~TileSource() = default;

    virtual TileReader reader(const Rect& area, const Packing& packing) = 0;

    /// The rows that a reader would copy, if a kernel could read them where they are.
    virtual RowsInPlace in_place(const Rect& /*area*/, const Packing& /*packing*/) { return {}; }

    /// Promises that no reader will be made for any row above this one.
    virtual void forget_above(std::int64_t /*row*/) {}
};

class TileSink {
public:
    virtual ~TileSink() = default;

    virtual TileWriter writer(const Rect& area, const Packing& packing) = 0;

    /// The rows that a writer would copy to, if a kernel could write them where they are.
    virtual RowsInPlace in_place(const Rect& /*area*/, const Packing& /*packing*/) { return {}; }

    /// Tells the sink that every row above this one has been written.
    virtual void complete_above(std::int64_t /*row*/) {}
};

}  // namespace polyglaze::image
