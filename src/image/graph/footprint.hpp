#pragma once

#include <array>
#include <optional>
#include <span>

#include "image/pixels/geometry.hpp"

// Which pixels of an input one pixel of a stage may read: those within a reach of its *anchor*. The
// anchor is the pixel at the same position, unless a map gives another.

namespace polyglaze::image {

/// A 3x3 matrix that takes the center of a result's pixel to a position in an input. The pixel at
/// that position is the anchor. The default is the identity.
class PixelMap {
public:
    /// How one coordinate of the anchor follows from the pixel's position.
    enum class Axis {
        shifted,  ///< It is the same coordinate plus a whole number.
        scaled,   ///< It depends on the same coordinate alone.
        mixed,    ///< It may depend on both coordinates.
    };

    using Steps = std::array<std::int8_t, 2>;

    /// The map for a result of that size. `matrix` has three columns of three numbers. An axis for
    /// which `may_mix` is set counts as `mixed` whatever the numbers, so that an animated transform
    /// keeps one program. Gives nothing if rectangles would bound the reads badly: the map's
    /// horizon is in or near the result, or its positions lose all precision.
    static std::optional<PixelMap> over(const Size& result, std::span<const double> matrix,
                                        std::array<bool, 2> may_mix);

    const std::array<double, 9>& matrix() const { return matrix_; }
    bool is_identity() const { return *this == PixelMap(); }
    bool is_projective() const { return at(2, 0) != 0 || at(2, 1) != 0 || at(2, 2) != 1; }

    /// `coordinate` is 0 for x and 1 for y.
    Axis axis(int coordinate) const;

    /// For a coordinate of the anchor that is one of the pixel's or its negative, plus a whole
    /// number: the factors of x and y, of which one is 1 or -1. Otherwise both are 0. Such a
    /// coordinate is computed exactly, in integers.
    Steps steps(int coordinate) const;

    /// That whole number.
    std::int64_t shift(int coordinate) const;

    /// The input's pixels for each one of the result, along an axis that is not `mixed`.
    double scale(int coordinate) const { return at(coordinate, coordinate); }

    /// Whether the rows that it reads advance with the result's rows, and with nothing else.
    bool keeps_row_order() const { return !is_projective() && at(1, 0) == 0 && at(1, 1) >= 0; }

    /// How many of the input's pixels there are to one of the result's, at the result's top left.
    double density() const;

    /// How far apart two computations of one anchor can be, through the rounding of floats.
    const Reach& rounding() const { return rounding_; }

    /// A rectangle that contains the anchors of these pixels, however a device rounds.
    Rect anchors_of(const Rect& area) const;

    bool operator==(const PixelMap& other) const = default;

private:
    using Point = std::array<double, 2>;

    /// The centers of the area's corner pixels.
    static std::array<Point, 4> corners_of(const Rect& area);

    double at(int row, int column) const { return matrix_.at(3 * column + row); }
    double row_times(int row, const Point& point) const;

    /// The sum of the largest magnitudes that the terms of a row's product take within the result.
    /// It bounds both the product and its rounding error.
    double largest_terms(int row, const Size& result) const;

    std::array<double, 9> matrix_{1, 0, 0, 0, 1, 0, 0, 0, 1};
    std::array<bool, 2> may_mix_{};
    Reach rounding_;
};

struct Footprint {
    static Footprint anywhere() { return {{Reach::anywhere, Reach::anywhere}}; }

    Reach reach;
    PixelMap map = {};

    bool is_bounded() const { return reach.is_bounded(); }
    bool is_mapped() const { return !map.is_identity(); }

    /// The reach that reads are clamped to. It allows for a filter that rounds a position
    /// differently from the pass kernel around it.
    Reach tolerated_reach() const {
        return {reach.x + map.rounding().x, reach.y + map.rounding().y};
    }

    /// All that these pixels may read, also beyond the input's edges.
    Rect of(const Rect& area) const { return map.anchors_of(area).grown(tolerated_reach()); }

    bool operator==(const Footprint& other) const = default;
};

}  // namespace polyglaze::image
