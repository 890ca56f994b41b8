#pragma once

#include <cstdint>

#include "image/pixels/geometry.hpp"

namespace polyglaze::image {

/// Divides an image into square pages for demand paging, and numbers them row by row. A page's
/// pixels are tightly packed, also where the image's edge cuts the page short.
class PageGrid {
public:
    static constexpr std::int64_t edge = 64;
    static constexpr Size page{edge, edge};

    /// An entry of the page table. Its two low bits are flags, and the rest is the number of the
    /// frame that holds the page.
    using Entry = std::uint32_t;
    static constexpr Entry was_read = 1;
    static constexpr Entry is_present = 2;
    static constexpr Entry flag_bits = 2;

    explicit PageGrid(const Size& size) : size_(size), columns_(divide_up(size.width, edge)) {}

    const Size& size() const { return size_; }
    std::int64_t count() const { return columns_ * divide_up(size_.height, edge); }
    std::uint64_t table_bytes() const { return count() * sizeof(Entry); }

    Rect rect_of(std::int64_t index) const {
        const std::int64_t left = index % columns_ * edge;
        const std::int64_t top = index / columns_ * edge;
        return Rect{left, top, left + edge, top + edge}.intersection(Rect::of(size_));
    }

    /// Calls `visit` with the index of each page that overlaps `area`.
    template <class Visit>
    void for_each_in(const Rect& area, const Visit& visit) const {
        for (std::int64_t row = area.top / edge; row * edge < area.bottom; ++row) {
            for (std::int64_t column = area.left / edge; column * edge < area.right; ++column) {
                visit(row * columns_ + column);
            }
        }
    }

private:
    Size size_;
    std::int64_t columns_;
};

}  // namespace polyglaze::image
