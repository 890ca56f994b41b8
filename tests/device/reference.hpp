#pragma once

#include <array>
#include <functional>
#include <vector>

#include "bitmap.hpp"

// What the documentation promises, in plain float64. It shares no code with the library.

namespace polyglaze::test {

using Color = std::array<double, 4>;

/// An image as a filter sees it: linear light, sRGB primaries and straight alpha.
class Picture {
public:
    Picture(Size size, const std::function<Color(int x, int y)>& color_at);

    Size size() const { return size_; }

    /// Outside the picture it gives the nearest edge pixel.
    const Color& at(int x, int y) const;

    Picture map(const std::function<Color(Color)>& change) const;

    /// Changes red, green and blue alike, and keeps alpha.
    Picture map_rgb(const std::function<double(double)>& change) const;

    /// Combines each channel, alpha too, with the same one of `other`.
    Picture combine(const Picture& other, const std::function<double(double, double)>& join) const;

private:
    Size size_;
    std::vector<Color> colors_;
};

namespace reference {

double srgb_to_linear(double value);
double linear_to_srgb(double value);

Picture decode(const Bitmap& bitmap);

/// A color's samples in the order of storage: clamped if they are integers, but not rounded.
std::vector<double> encode(Color color, const PixelFormat& format);

ChannelStatistics statistics(const Bitmap& bitmap, int channel, int bins);

Picture blur(const Picture& source, double sigma);
Picture unsharp(const Picture& source, double sigma, double amount);
Picture exposure(const Picture& source, double stops);
Picture saturation(const Picture& source, double amount);

}  // namespace reference
}  // namespace polyglaze::test
