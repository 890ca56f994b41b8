#pragma once

#include <array>
#include <optional>
#include <span>
#include <tuple>

#include "image/pixels/geometry.hpp"

namespace polyglaze::image {

/// Takes the center of a result's pixel to a position in an input. The pixel that lies there is
/// its *anchor*. By default that is the same pixel.
class PixelMap {
public:
    /// How one coordinate of the anchor follows from the pixel.
    enum class Axis {
        shifted,  ///< By a whole number.
        scaled,   ///< From the same coordinate alone.
        mixed,
    };

    /// `matrix` has three columns of three floats. Gives nothing if rectangles would bound its
    /// reads badly: it has its horizon in or near a result of that size, or loses all precision.
    static std::optional<PixelMap> over(const Size& result, std::span<const double> matrix);

    const std::array<double, 9>& matrix() const { return matrix_; }
    bool is_identity() const { return *this == PixelMap(); }
    bool is_projective() const { return at(2, 0) != 0 || at(2, 1) != 0 || at(2, 2) != 1; }
    Axis axis(int coordinate) const;

    /// For an axis that is `shifted`.
    std::int64_t shift(int coordinate) const {
        return static_cast<std::int64_t>(at(coordinate, 2));
    }

    /// Whether the rows that it reads advance with those of the result, and with nothing else.
    bool keeps_row_order() const { return axis(1) != Axis::mixed && at(1, 1) >= 0; }

    /// How many of the input's pixels there are to one of the result's, at its top left.
    double density() const;

    /// How far apart two computations of an anchor in floats can be.
    const Reach& rounding() const { return rounding_; }

    /// Holds the anchors that any device finds for these pixels.
    Rect anchors_of(const Rect& area) const;

    bool operator==(const PixelMap& other) const = default;

    static auto fields(auto& self) {
        return std::tie(self.matrix_, self.rounding_.x, self.rounding_.y);
    }

private:
    using Point = std::array<double, 2>;

    static std::array<Point, 4> corners_of(const Rect& area);

    double at(int row, int column) const { return matrix_.at(3 * column + row); }
    double row_times(int row, const Point& point) const;
    double largest_terms(int row, const Size& result) const;

    std::array<double, 9> matrix_{1, 0, 0, 0, 1, 0, 0, 0, 1};
    Reach rounding_;
};

/// Where a pixel reads one of its inputs: within a reach of its anchor.
struct Footprint {
    static Footprint anywhere() { return {{Reach::anywhere, Reach::anywhere}}; }

    Reach reach;
    PixelMap map = {};

    bool is_bounded() const { return reach.is_bounded(); }
    bool is_mapped() const { return !map.is_identity(); }

    /// What reads are clamped to. A filter may round a position otherwise than its shell does.
    Reach tolerated_reach() const {
        return {reach.x + map.rounding().x, reach.y + map.rounding().y};
    }

    /// All that these pixels may read, also beyond the input's edges.
    Rect of(const Rect& area) const { return map.anchors_of(area).grown(tolerated_reach()); }

    bool operator==(const Footprint& other) const = default;
};

}  // namespace polyglaze::image
