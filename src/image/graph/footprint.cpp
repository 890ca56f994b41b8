#include "image/graph/footprint.hpp"

#include <cmath>

namespace polyglaze::image {
namespace {

/// The relative error of a few products and sums of floats, and of an approximate quotient.
constexpr double relative_error = 0x1p-20;

/// Beyond this ratio of depths, a tile at the far end of a perspective needs so large a rectangle
/// that reading the input in pages does better.
constexpr double max_foreshortening = 8;

/// Positions up to this keep anchors, and any reach around them, well within an `int`.
constexpr double largest_position = 1 << 28;

std::int64_t pixel_at(double position) {
    return static_cast<std::int64_t>(
        std::floor(std::clamp(position, -largest_position, largest_position)));
}

}  // namespace

std::optional<PixelMap> PixelMap::over(const Size& result, std::span<const double> matrix,
                                       std::array<bool, 2> may_mix) {
    PixelMap map;
    map.may_mix_ = may_mix;
    std::ranges::copy(matrix, map.matrix_.begin());
    std::array<double, 4> depths{};
    std::ranges::transform(corners_of(Rect::of(result)), depths.begin(),
                           [&](const Point& corner) { return map.row_times(2, corner); });
    const double nearest = std::ranges::min(depths);
    const double foreshortening = map.largest_terms(2, result) / nearest;
    const double farthest_x = map.largest_terms(0, result) / nearest * foreshortening;
    const double farthest_y = map.largest_terms(1, result) / nearest * foreshortening;
    // NaN fails these tests.
    const bool is_usable = nearest > 0 && foreshortening <= max_foreshortening &&
                           farthest_x < largest_position && farthest_y < largest_position;
    if (!is_usable) {
        return std::nullopt;
    }
    const auto rounding = [&](int coordinate, double farthest) {
        return map.steps(coordinate) != Steps{} ? 0 : 1 + pixel_at(farthest * relative_error);
    };
    map.rounding_ = {rounding(0, farthest_x), rounding(1, farthest_y)};
    return map;
}

PixelMap::Axis PixelMap::axis(int coordinate) const {
    if (may_mix_.at(coordinate) || is_projective() || at(coordinate, 1 - coordinate) != 0) {
        return Axis::mixed;
    }
    return steps(coordinate).at(coordinate) == 1 ? Axis::shifted : Axis::scaled;
}

PixelMap::Steps PixelMap::steps(int coordinate) const {
    const double across = at(coordinate, 0);
    const double down = at(coordinate, 1);
    const bool is_unit =
        (std::abs(across) == 1 && down == 0) || (across == 0 && std::abs(down) == 1);
    const bool is_whole = at(coordinate, 2) == std::trunc(at(coordinate, 2));
    if (may_mix_.at(coordinate) || is_projective() || !is_unit || !is_whole) {
        return {};
    }
    return {static_cast<std::int8_t>(across), static_cast<std::int8_t>(down)};
}

std::int64_t PixelMap::shift(int coordinate) const {
    return pixel_at(row_times(coordinate, {0.5, 0.5}));
}

double PixelMap::density() const {
    return std::abs(at(0, 0) * at(1, 1) - at(0, 1) * at(1, 0)) / (at(2, 2) * at(2, 2));
}

Rect PixelMap::anchors_of(const Rect& area) const {
    constexpr auto limit = static_cast<std::int64_t>(largest_position);
    if (is_identity() && !area.is_empty() && Rect{-limit, -limit, limit, limit}.contains(area)) {
        return area;  // Planning asks this many times for each render.
    }
    Rect anchors;
    for (const Point& corner : corners_of(area)) {
        // Only an area that is far outside the result can lie behind the horizon.
        const double depth = std::max(row_times(2, corner), 0x1p-100);
        const std::int64_t x = pixel_at(row_times(0, corner) / depth);
        const std::int64_t y = pixel_at(row_times(1, corner) / depth);
        anchors = anchors.joined({x, y, x + 1, y + 1});
    }
    return anchors.grown(rounding_);
}

std::array<PixelMap::Point, 4> PixelMap::corners_of(const Rect& area) {
    const double left = static_cast<double>(area.left) + 0.5;
    const double top = static_cast<double>(area.top) + 0.5;
    const double right = static_cast<double>(area.right) - 0.5;
    const double bottom = static_cast<double>(area.bottom) - 0.5;
    return {{{left, top}, {right, top}, {left, bottom}, {right, bottom}}};
}

double PixelMap::row_times(int row, const Point& point) const {
    return at(row, 0) * point[0] + at(row, 1) * point[1] + at(row, 2);
}

double PixelMap::largest_terms(int row, const Size& result) const {
    return std::abs(at(row, 0)) * static_cast<double>(result.width) +
           std::abs(at(row, 1)) * static_cast<double>(result.height) + std::abs(at(row, 2));
}

}  // namespace polyglaze::image
