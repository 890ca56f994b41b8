#include "image/render/tile_queue.hpp"

namespace polyglaze::image {

Rect TileQueue::peek(const Size& largest) const {
    const Rect& first = waiting_.front();
    return first.intersection(
        {first.left, first.top, first.left + largest.width, first.top + largest.height});
}

Rect TileQueue::take(const Size& largest) {
    const Rect tile = peek(largest);
    const Rect first = waiting_.front();
    waiting_.pop_front();
    if (tile.bottom < first.bottom) {
        waiting_.push_front({first.left, tile.bottom, first.right, first.bottom});
    }
    if (tile.right < first.right) {
        waiting_.push_front({tile.right, tile.top, first.right, tile.bottom});
    }
    pixels_ -= tile.size().pixels();
    return tile;
}

void TileQueue::put_back(const Rect& tile) {
    waiting_.push_front(tile);
    pixels_ += tile.size().pixels();
}

std::int64_t TileQueue::first_row(std::int64_t otherwise) const {
    return empty() ? otherwise : std::ranges::min_element(waiting_, {}, &Rect::top)->top;
}

}  // namespace polyglaze::image
