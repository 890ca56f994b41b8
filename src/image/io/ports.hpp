#pragma once

#include <functional>
#include <memory>

#include "image/pixels/layout.hpp"

// Where tiles come from on the host, and where they go. The rendering thread calls a port. The
// functions that it returns may run later, on any thread, and keep alive what they need.

namespace polyglaze::image {

/// Packs pixels into the memory that it is given.
using Fill = std::function<void(std::byte*)>;

/// Takes packed pixels.
using Drain = std::function<void(const std::byte*)>;

class TileSource {
public:
    virtual ~TileSource() = default;

    virtual Fill reader(const Rect& area, const Packing& packing) = 0;

    /// The bytes that a reader would copy, if they could be used where they are.
    virtual std::span<std::byte> in_place(const Rect& /*area*/, const Packing& /*packing*/) {
        return {};
    }

    /// No reader will be made for any row above this one.
    virtual void forget_above(std::int64_t /*row*/) {}
};

class TileSink {
public:
    virtual ~TileSink() = default;

    virtual Drain writer(const Rect& area, const Packing& packing) = 0;

    /// The bytes that a writer would copy to, if they could be written where they are.
    virtual std::span<std::byte> in_place(const Rect& /*area*/, const Packing& /*packing*/) {
        return {};
    }

    /// Every row above this one has been written.
    virtual void complete_above(std::int64_t /*row*/) {}
};

// `place` is where the pixels lie in their image.

std::shared_ptr<TileSource> feed_from(const ConstImageView& pixels, const Rect& place);

/// Reads the pixels now, for when they will change.
std::shared_ptr<TileSource> feed_from_copy_of(const ConstImageView& pixels, const Rect& place);

std::shared_ptr<TileSink> outlet_to(const ImageView& pixels, const Rect& place);

}  // namespace polyglaze::image
