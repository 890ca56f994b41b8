#include "reference.hpp"

#include <algorithm>
#include <cmath>

namespace polyglaze::test {

Picture::Picture(Size size, const std::function<Color(int x, int y)>& color_at) : size_(size) {
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            colors_.push_back(color_at(x, y));
        }
    }
}

const Color& Picture::at(int x, int y) const {
    return colors_[std::clamp(y, 0, size_.height - 1) * size_.width +
                   std::clamp(x, 0, size_.width - 1)];
}

Picture Picture::map(const std::function<Color(Color)>& change) const {
    return Picture(size_, [&](int x, int y) { return change(at(x, y)); });
}

Picture Picture::map_rgb(const std::function<double(double)>& change) const {
    return map([&](Color c) { return Color{change(c[0]), change(c[1]), change(c[2]), c[3]}; });
}

Picture Picture::combine(const Picture& other,
                         const std::function<double(double, double)>& join) const {
    return Picture(size_, [&](int x, int y) {
        Color color = at(x, y);
        std::ranges::transform(color, other.at(x, y), color.begin(), join);
        return color;
    });
}

namespace reference {
namespace {

using Matrix = std::array<std::array<double, 3>, 3>;

constexpr Matrix p3_to_srgb{{{1.2249401763, -0.2249401763, 0},
                             {-0.0420569547, 1.0420569547, 0},
                             {-0.0196375546, -0.0786360456, 1.0982736001}}};
constexpr Matrix srgb_to_p3{{{0.8224619687, 0.1775380313, 0},
                             {0.0331941989, 0.9668058011, 0},
                             {0.0170826307, 0.0723974407, 0.9105199286}}};

Color transform(const Matrix& matrix, const Color& color) {
    Color result{0, 0, 0, color[3]};
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
            result[row] += matrix[row][column] * color[column];
        }
    }
    return result;
}

double luminance(const Color& c) {
    return 0.2126 * c[0] + 0.7152 * c[1] + 0.0722 * c[2];
}

Color premultiply(Color c) {
    return {c[0] * c[3], c[1] * c[3], c[2] * c[3], c[3]};
}

Color unpremultiply(Color c) {
    return c[3] == 0 ? Color{} : Color{c[0] / c[3], c[1] / c[3], c[2] / c[3], c[3]};
}

bool holds_integers(const PixelFormat& format) {
    return format.type == SampleType::u8 || format.type == SampleType::u16;
}

Encoding encoding_of(const PixelFormat& format) {
    return format.encoding.value_or(Encoding{holds_integers(format) ? Curve::srgb : Curve::linear});
}

Color stored_color(const Bitmap& bitmap, int x, int y) {
    const PixelFormat& format = bitmap.format();
    const double first = bitmap.get(x, y, 0);
    const double alpha = format.channels % 2 == 0 ? bitmap.get(x, y, format.channels - 1) : 1;
    if (format.channels < 3) {
        return {first, first, first, alpha};
    }
    Color color{first, bitmap.get(x, y, 1), bitmap.get(x, y, 2), alpha};
    if (format.order == ChannelOrder::bgr) {
        std::swap(color[0], color[2]);
    }
    return color;
}

std::vector<double> stored_samples(Color color, const PixelFormat& format) {
    if (format.order == ChannelOrder::bgr) {
        std::swap(color[0], color[2]);
    }
    std::vector<double> samples(color.begin(), color.begin() + format.channels);
    if (format.channels == 2) {
        samples[1] = color[3];
    }
    if (holds_integers(format)) {
        for (double& sample : samples) {
            sample = std::isnan(sample) ? 0 : std::clamp(sample, 0.0, 1.0);
        }
    }
    return samples;
}

/// The Gaussian mean along the axis (dx, dy).
Picture gaussian(const Picture& source, double sigma, int dx, int dy) {
    const int radius = static_cast<int>(std::ceil(3 * sigma));
    std::vector<double> weights;
    double total = 0;
    for (int i = -radius; i <= radius; ++i) {
        weights.push_back(i == 0 ? 1 : std::exp(-i * i / (2 * sigma * sigma)));
        total += weights.back();
    }
    return Picture(source.size(), [&](int x, int y) {
        Color mean{};
        for (int i = -radius; i <= radius; ++i) {
            const Color& tap = source.at(x + i * dx, y + i * dy);
            for (int channel = 0; channel < 4; ++channel) {
                mean[channel] += tap[channel] * weights[i + radius] / total;
            }
        }
        return mean;
    });
}

}  // namespace

double srgb_to_linear(double value) {
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
}

Picture decode(const Bitmap& bitmap) {
    const Encoding encoding = encoding_of(bitmap.format());
    Picture picture(bitmap.size(), [&](int x, int y) { return stored_color(bitmap, x, y); });
    if (encoding.alpha == Alpha::premultiplied) {
        picture = picture.map(unpremultiply);
    }
    if (encoding.curve == Curve::srgb) {
        picture = picture.map_rgb(srgb_to_linear);
    }
    if (encoding.primaries == Primaries::display_p3) {
        picture = picture.map([](Color color) { return transform(p3_to_srgb, color); });
    }
    return picture;
}

std::vector<double> encode(Color color, const PixelFormat& format) {
    const Encoding encoding = encoding_of(format);
    if (format.channels < 3 && encoding.curve != Curve::data) {
        std::fill_n(color.begin(), 3, luminance(color));
    }
    if (encoding.primaries == Primaries::display_p3) {
        color = transform(srgb_to_p3, color);
    }
    if (encoding.curve == Curve::srgb) {
        std::transform(color.begin(), color.begin() + 3, color.begin(), linear_to_srgb);
    }
    if (encoding.alpha == Alpha::premultiplied) {
        color = premultiply(color);
    }
    return stored_samples(color, format);
}

ChannelStatistics statistics(const Bitmap& bitmap, int channel, int bins) {
    const auto [width, height] = bitmap.size();
    const SampleType type = bitmap.format().type;
    const double levels = type == SampleType::u8 ? 256 : 65536;
    const bool is_integer = holds_integers(bitmap.format());
    const double first = bitmap.get(0, 0, channel);
    ChannelStatistics found{first, first, 0, std::vector<std::uint64_t>(bins)};
    for (int pixel = 0; pixel < width * height; ++pixel) {
        const double value = bitmap.get(pixel % width, pixel / width, channel);
        found.minimum = std::min(found.minimum, value);
        found.maximum = std::max(found.maximum, value);
        found.mean += value / (width * height);
        const double share = is_integer ? std::round(value * (levels - 1)) / levels : value;
        ++found.histogram[std::clamp(static_cast<int>(share * bins), 0, bins - 1)];
    }
    return found;
}

Picture blur(const Picture& source, double sigma) {
    const Picture across = gaussian(source.map(premultiply), sigma, 1, 0);
    return gaussian(across, sigma, 0, 1).map(unpremultiply);
}

Picture unsharp(const Picture& source, double sigma, double amount) {
    const Picture blurred = blur(source, sigma);
    return Picture(source.size(), [&](int x, int y) {
        Color color = source.at(x, y);
        for (int channel = 0; channel < 3; ++channel) {
            color[channel] += amount * (color[channel] - blurred.at(x, y)[channel]);
        }
        return color;
    });
}

Picture exposure(const Picture& source, double stops) {
    return source.map_rgb([&](double value) { return value * std::exp2(stops); });
}

Picture saturation(const Picture& source, double amount) {
    return source.map([&](Color color) {
        const double grey = luminance(color);
        for (int channel = 0; channel < 3; ++channel) {
            color[channel] = grey + amount * (color[channel] - grey);
        }
        return color;
    });
}

}  // namespace reference
}  // namespace polyglaze::test
