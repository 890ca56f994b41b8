#pragma once

#include <string_view>

#include "polyglaze/pixels.hpp"

// What the samples of a format mean, and what they mean when the caller does not say.

namespace polyglaze::image {

inline bool has_color(const PixelFormat& format) {
    return format.channels > 2;
}

/// Whether a channel follows the grey or the color: alpha, a further band, or black ink.
inline bool has_last_channel(const PixelFormat& format) {
    return format.channels % 2 == 0;
}

/// Whether devices can hold such samples. The others are converted on the host.
inline bool is_device_type(SampleType type) {
    return type <= SampleType::f32;
}

/// The type in which a device holds such samples.
inline SampleType device_type_for(SampleType type) {
    return is_device_type(type) ? type : SampleType::f32;
}

/// Whether filters see such samples of plain data as the whole numbers that they are.
inline bool is_unscaled_integer(SampleType type) {
    return !is_device_type(type) && !is_float(type);
}

/// The largest value of an integer type.
double largest_integer(SampleType type);

inline bool is_data(const Encoding& encoding) {
    return encoding.curve == Curve::data;
}

bool is_cmyk(const Encoding& encoding);

/// Whether the caller has left it to the library what the samples mean.
bool is_untagged(const PixelFormat& format);

/// The format with its encoding filled in as for a destination. Raises `invalid_argument` if the
/// format is invalid. The functions after `as_plain_data` take only formats that have been checked.
PixelFormat checked(PixelFormat format);

/// The same for a source, where a single untagged channel of more than 8 bits is plain data.
PixelFormat checked_source(const PixelFormat& format);

/// An untagged format as plain data, which has alpha only if the caller said so.
PixelFormat as_plain_data(PixelFormat format);

/// Raises `unsupported` unless devices can hold such samples. `what` names their holder.
void require_device_type(SampleType type, std::string_view what);

/// Whether the caller, or the lack of any tag on plain data, rules out alpha.
bool forbids_alpha(const PixelFormat& format);

bool has_alpha(const PixelFormat& format);

/// Whether the format's last channel is a further band of data, and not alpha.
bool has_band(const PixelFormat& format);

/// The format with or without color and a last channel. A new last channel is alpha. The
/// format becomes sRGB if its color space cannot have those channels.
PixelFormat with_channels(PixelFormat format, bool color, bool last_channel);

/// The format in the usual encoding of colors for its type, with the same kind of alpha.
PixelFormat in_srgb(PixelFormat format);

}  // namespace polyglaze::image
