#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "polyglaze/image.hpp"

namespace polyglaze::test {

inline constexpr Encoding plain_data{.curve = Curve::data, .alpha = Alpha::straight};

/// Passes values to and from a filter untouched.
inline constexpr PixelFormat data32f{SampleType::f32, 4, ChannelOrder::rgb, plain_data};

struct Size {
    int width = 0;
    int height = 0;
};

/// Pixels in host memory, in any format and layout, with a marker in every byte between them.
class Bitmap {
public:
    Bitmap(Size size, const PixelFormat& format, const Strides& strides = {});

    /// Random samples in 0..1, which depend on the seed but not on the layout.
    static Bitmap noise(Size size, const PixelFormat& format, unsigned seed = 1,
                        const Strides& strides = {});

    Size size() const { return size_; }
    const PixelFormat& format() const { return format_; }
    const std::vector<std::uint8_t>& bytes() const { return bytes_; }

    std::span<std::uint8_t> storage() { return bytes_; }

    ImageView view();

    /// An image that refers to these pixels, without a copy.
    Image image() const&;
    Image image() const&& = delete;

    /// A stored value, with integers scaled to 0..1. Channels count in the order of storage.
    double get(int x, int y, int channel) const;
    void set(int x, int y, int channel, double value);

    /// The offset of a sample in `bytes`.
    std::int64_t offset(int x, int y, int channel) const;

private:
    Size size_;
    PixelFormat format_;
    Strides given_strides_;  ///< As passed to the library, where 0 means tight packing.
    Strides strides_;
    std::int64_t origin_ = 0;
    std::vector<std::uint8_t> bytes_;
};

double half_to_double(std::uint16_t bits);

/// Rounds to nearest. The value must be finite and within the range of a half.
std::uint16_t double_to_half(double value);

}  // namespace polyglaze::test
