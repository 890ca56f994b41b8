#include "bitmap.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace polyglaze::test {
namespace {

constexpr std::uint8_t marker = 0xA5;

/// The marker bytes before and after the pixels. With an odd layout, they also make the origin
/// unaligned.
constexpr std::int64_t margin = 16;

template <class Sample>
Sample load(const std::uint8_t* address) {
    Sample sample{};
    std::memcpy(&sample, address, sizeof sample);
    return sample;
}

template <class Sample>
void store(std::uint8_t* address, Sample sample) {
    std::memcpy(address, &sample, sizeof sample);
}

Strides resolve(Strides strides, Size size, const PixelFormat& format) {
    const std::int64_t sample = sample_size(format.type);
    if (strides.channel == 0) {
        strides.channel = sample;
    }
    if (strides.pixel == 0) {
        strides.pixel = sample * format.channels;
    }
    if (strides.row == 0) {
        strides.row = sample * format.channels * size.width;
    }
    return strides;
}

}  // namespace

Bitmap::Bitmap(Size size, const PixelFormat& format, const Strides& strides)
    : size_(size),
      format_(format),
      given_strides_(strides),
      strides_(resolve(strides, size, format)),
      origin_(margin + std::abs(strides.row % 2)) {
    std::int64_t after_origin = sample_size(format.type) + margin;
    for (const std::int64_t span :
         {strides_.row * (size.height - 1), strides_.pixel * (size.width - 1),
          strides_.channel * (format.channels - 1)}) {
        origin_ += std::max<std::int64_t>(-span, 0);
        after_origin += std::max<std::int64_t>(span, 0);
    }
    bytes_.assign(origin_ + after_origin, marker);
}

Bitmap Bitmap::noise(Size size, const PixelFormat& format, unsigned seed, const Strides& strides) {
    Bitmap bitmap(size, format, strides);
    std::mt19937 random(seed);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            for (int channel = 0; channel < format.channels; ++channel) {
                bitmap.set(x, y, channel, static_cast<double>(random()) / std::mt19937::max());
            }
        }
    }
    return bitmap;
}

ImageView Bitmap::view() {
    return {&bytes_[origin_], size_.width, size_.height, format_, given_strides_};
}

Image Bitmap::image() const& {
    return Image({&bytes_[origin_], size_.width, size_.height, format_, given_strides_});
}

double Bitmap::get(int x, int y, int channel) const {
    const std::uint8_t* address = &bytes_[offset(x, y, channel)];
    switch (format_.type) {
        case SampleType::u8: return *address / 255.0;
        case SampleType::u16: return load<std::uint16_t>(address) / 65535.0;
        case SampleType::f16: return half_to_double(load<std::uint16_t>(address));
        default: break;
    }
    return load<float>(address);
}

void Bitmap::set(int x, int y, int channel, double value) {
    std::uint8_t* address = &bytes_[offset(x, y, channel)];
    switch (format_.type) {
        case SampleType::u8: store<std::uint8_t>(address, std::lround(value * 255)); break;
        case SampleType::u16: store<std::uint16_t>(address, std::lround(value * 65535)); break;
        case SampleType::f16: store(address, double_to_half(value)); break;
        default: store(address, static_cast<float>(value)); break;
    }
}

std::int64_t Bitmap::offset(int x, int y, int channel) const {
    return origin_ + y * strides_.row + x * strides_.pixel + channel * strides_.channel;
}

double half_to_double(std::uint16_t bits) {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double magnitude = std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 0) {
        magnitude = std::ldexp(fraction, -24);
    } else if (exponent == 31) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    }
    return (bits >> 15) == 0 ? magnitude : -magnitude;
}

std::uint16_t double_to_half(double value) {
    const int exponent = std::max(std::ilogb(value), -14);
    // The significand's leading one carries into the exponent's field.
    const long significand = std::lrint(std::ldexp(std::abs(value), 10 - exponent));
    return (std::signbit(value) ? 0x8000 : 0) + ((exponent + 14) << 10) + significand;
}

}  // namespace polyglaze::test
