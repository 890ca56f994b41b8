#pragma once

#include <deque>

#include "image/pixels/geometry.hpp"

namespace polyglaze::image {

/// The part of an image that has yet to be given out. Tiles are cut from it as they are taken, row
/// by row, so each can have the size that suits its device just then.
class TileQueue {
public:
    explicit TileQueue(const Rect& area) : waiting_{area}, pixels_(area.size().pixels()) {}

    bool empty() const { return waiting_.empty(); }
    std::int64_t pixels() const { return pixels_; }

    /// What `take` would give. The queue must not be empty.
    Rect peek(const Size& largest) const;

    Rect take(const Size& largest);

    /// Returns a tile to the front of the queue.
    void put_back(const Rect& tile);

    /// The first row that has pixels waiting, or `otherwise`.
    std::int64_t first_row(std::int64_t otherwise) const;

private:
    std::deque<Rect> waiting_;
    std::int64_t pixels_;
};

}  // namespace polyglaze::image
