#include "formats/gif/gif_palette.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace polyglaze::cli {
namespace {

/// One entry of the 256 stays free for transparency.
constexpr std::size_t opaque_gif_colors = 255;

/// Colours are counted, and looked up, in cells of 4 levels each way.
constexpr std::size_t color_cell_count = 1 << 18;

using RgbLevels = std::array<int, 3>;

std::size_t color_cell_of(const RgbLevels& color) {
    return (color[0] / 4 * 64 + color[1] / 4) * 64 + color[2] / 4;
}

/// The moments of some pixels' colours.
struct ColorMoments {
    double count = 0;
    std::array<double, 3> sums{};
    std::array<double, 3> squares{};

    void add(const RgbLevels& color) {
        ++count;
        for (int axis = 0; axis < 3; ++axis) {
            sums[axis] += color[axis];
            squares[axis] += color[axis] * color[axis];
        }
    }

    void add(const ColorMoments& other) {
        count += other.count;
        for (int axis = 0; axis < 3; ++axis) {
            sums[axis] += other.sums[axis];
            squares[axis] += other.squares[axis];
        }
    }

    double mean(int axis) const { return sums[axis] / count; }
    double squared_error(int axis) const { return squares[axis] - sums[axis] * mean(axis); }
};

/// Cells that are to share one colour of the palette.
class ColorCluster {
public:
    explicit ColorCluster(std::span<ColorMoments> cells) : cells_(cells) {
        for (const ColorMoments& cell : cells) {
            total_.add(cell);
        }
    }

    /// How much there is to gain by splitting it.
    double error() const {
        if (cells_.size() == 1) {
            return 0;
        }
        return total_.squared_error(0) + total_.squared_error(1) + total_.squared_error(2);
    }

    /// At the mean of the axis with the most variance, with at least one cell on each side.
    std::pair<ColorCluster, ColorCluster> split() const {
        const int axis =
            std::ranges::max({0, 1, 2}, {}, [&](int each) { return total_.squared_error(each); });
        const auto upper = std::ranges::partition(
            cells_, [&](const ColorMoments& cell) { return cell.mean(axis) < total_.mean(axis); });
        const auto count = std::clamp<std::size_t>(upper.size(), 1, cells_.size() - 1);
        return {ColorCluster(cells_.first(cells_.size() - count)),
                ColorCluster(cells_.last(count))};
    }

    RgbLevels color() const {
        const auto level = [&](int axis) {
            return static_cast<int>(std::lround(total_.mean(axis)));
        };
        return {level(0), level(1), level(2)};
    }

private:
    std::span<ColorMoments> cells_;
    ColorMoments total_;
};

/// The cells that have any opaque pixel.
std::vector<ColorMoments> color_histogram(const GifPixels& pixels) {
    std::vector<int> place_of(color_cell_count, -1);
    std::vector<ColorMoments> cells;
    for (const GifPixel pixel : pixels) {
        if (pixel.alpha == 0) {
            continue;
        }
        const RgbLevels color{pixel.red, pixel.green, pixel.blue};
        int& place = place_of[color_cell_of(color)];
        if (place < 0) {
            place = static_cast<int>(cells.size());
            cells.emplace_back();
        }
        cells[place].add(color);
    }
    return cells;
}

class ReducedPalette {
public:
    /// Some pixel must be opaque.
    explicit ReducedPalette(const GifPixels& pixels) {
        std::vector<ColorMoments> cells = color_histogram(pixels);
        std::vector clusters{ColorCluster(cells)};
        while (clusters.size() < opaque_gif_colors) {
            const auto worst = std::ranges::max_element(clusters, {}, &ColorCluster::error);
            if (worst->error() <= 0) {
                break;
            }
            const auto [lower, upper] = worst->split();
            *worst = lower;
            clusters.push_back(upper);
        }
        for (const ColorCluster& cluster : clusters) {
            colors_.push_back(cluster.color());
        }
    }

    /// The first colour that is asked for in a cell decides for all of that cell.
    const RgbLevels& nearest(const RgbLevels& wanted) {
        const RgbLevels*& known = nearest_in_cell_[color_cell_of(wanted)];
        if (known == nullptr) {
            known = &*std::ranges::min_element(colors_, {}, [&](const RgbLevels& color) {
                const auto square = [&](int axis) {
                    return (color[axis] - wanted[axis]) * (color[axis] - wanted[axis]);
                };
                return square(0) + square(1) + square(2);
            });
        }
        return *known;
    }

private:
    std::vector<RgbLevels> colors_;
    std::vector<const RgbLevels*> nearest_in_cell_{color_cell_count, nullptr};
};

/// The errors, in sixteenths of a level, that a row's pixels get. Each end has a spare one.
using DiffusedErrors = std::vector<RgbLevels>;

void dither_row(std::span<GifPixel> row, ReducedPalette& palette, DiffusedErrors& here,
                DiffusedErrors& below) {
    // An error that the palette cannot make up for would otherwise smear across the image.
    constexpr int largest_error = 16;
    for (std::size_t x = 0; x < row.size(); ++x) {
        GifPixel& pixel = row[x];
        if (pixel.alpha == 0) {
            continue;
        }
        RgbLevels wanted{pixel.red, pixel.green, pixel.blue};
        for (int axis = 0; axis < 3; ++axis) {
            wanted[axis] = std::clamp(wanted[axis] + here[x + 1][axis] / 16, 0, 255);
        }
        const RgbLevels& chosen = palette.nearest(wanted);
        for (int axis = 0; axis < 3; ++axis) {
            const int error =
                std::clamp(wanted[axis] - chosen[axis], -largest_error, largest_error);
            here[x + 2][axis] += 7 * error;
            below[x][axis] += 3 * error;
            below[x + 1][axis] += 5 * error;
            below[x + 2][axis] += error;
        }
        pixel.red = chosen[0];
        pixel.green = chosen[1];
        pixel.blue = chosen[2];
    }
}

}  // namespace

void reduce_to_gif_palette(GifPixels& pixels, std::int64_t width) {
    ReducedPalette palette(pixels);
    DiffusedErrors here(width + 2);
    for (std::size_t first = 0; first < pixels.size(); first += width) {
        DiffusedErrors below(width + 2);
        dither_row(std::span(pixels).subspan(first, width), palette, here, below);
        here = std::move(below);
    }
}

}  // namespace polyglaze::cli
