#include "image/pixels/pixel_format.hpp"

#include "base/fail.hpp"

namespace polyglaze::image {
namespace {

Curve usual_curve(SampleType type) {
    return is_float(type) ? Curve::linear : Curve::srgb;
}

void check_channels_of_model(const PixelFormat& format) {
    const ColorModel model = format.encoding->space.model();
    if (model == ColorModel::cmyk && format.channels != 4) {
        base::fail(ErrorCode::invalid_argument, "a CMYK image has 4 channels, not {}",
                   format.channels);
    }
    if (model == ColorModel::lab && !has_color(format)) {
        base::fail(ErrorCode::invalid_argument, "a Lab image has 3 or 4 channels, not {}",
                   format.channels);
    }
}

}  // namespace

double largest_integer(SampleType type) {
    const bool is_signed =
        type == SampleType::i8 || type == SampleType::i16 || type == SampleType::i32;
    const std::int64_t bits = 8 * sample_size(type) - (is_signed ? 1 : 0);
    return static_cast<double>((std::int64_t{1} << bits) - 1);
}

bool is_cmyk(const Encoding& encoding) {
    return encoding.space && encoding.space.model() == ColorModel::cmyk;
}

bool is_untagged(const PixelFormat& format) {
    const std::optional<Encoding>& encoding = format.encoding;
    return !encoding || (encoding->curve == Curve::unspecified &&
                         encoding->primaries == Primaries::srgb && !encoding->space);
}

PixelFormat checked(PixelFormat format) {
    if (format.channels < 1 || format.channels > 4) {
        base::fail(ErrorCode::invalid_argument, "an image has 1 to 4 channels, not {}",
                   format.channels);
    }
    if (format.type < SampleType::u8 || format.type > SampleType::f64) {
        base::fail(ErrorCode::invalid_argument, "the sample type is unknown");
    }
    if (is_untagged(format) && is_unscaled_integer(format.type)) {
        return as_plain_data(format);
    }
    Encoding encoding = format.encoding.value_or(Encoding{Curve::unspecified});
    if (encoding.curve == Curve::unspecified) {
        encoding.curve = usual_curve(format.type);
    }
    if (is_data(encoding)) {
        encoding.space = {};
    }
    if (is_cmyk(encoding)) {
        encoding.alpha = Alpha::none;
    }
    format.encoding = encoding;
    if (encoding.space) {
        check_channels_of_model(format);
    }
    return format;
}

PixelFormat checked_source(const PixelFormat& format) {
    const bool is_measurement =
        is_untagged(format) && format.channels == 1 && format.type != SampleType::u8;
    return checked(is_measurement ? as_plain_data(format) : format);
}

PixelFormat as_plain_data(PixelFormat format) {
    const bool states_alpha = format.encoding && has_last_channel(format);
    const Alpha alpha = states_alpha ? format.encoding->alpha : Alpha::none;
    format.encoding = Encoding{.curve = Curve::data, .alpha = alpha};
    return format;
}

void require_device_type(SampleType type, std::string_view what) {
    if (!is_device_type(type)) {
        base::fail(ErrorCode::unsupported,
                   "{} holds unsigned integers of 8 or 16 bits, or floats of 16 or 32; other "
                   "samples are for the host's memory",
                   what);
    }
}

bool forbids_alpha(const PixelFormat& format) {
    return format.encoding->alpha == Alpha::none && !is_cmyk(*format.encoding);
}

bool has_alpha(const PixelFormat& format) {
    return has_last_channel(format) && format.encoding->alpha != Alpha::none;
}

bool has_band(const PixelFormat& format) {
    return has_last_channel(format) && forbids_alpha(format);
}

PixelFormat with_channels(PixelFormat format, bool color, bool last_channel) {
    if (const ColorSpace space = format.encoding->space) {
        if (space.model() == ColorModel::cmyk && color && !last_channel) {
            return format;
        }
        const ColorModel suitable = color ? ColorModel::lab : ColorModel::grey;
        if (space.model() != ColorModel::rgb && space.model() != suitable) {
            format = in_srgb(format);
        }
    }
    if (last_channel && !has_last_channel(format) && forbids_alpha(format)) {
        format.encoding->alpha = Alpha::straight;
    }
    format.channels = (color ? 3 : 1) + (last_channel ? 1 : 0);
    return format;
}

PixelFormat in_srgb(PixelFormat format) {
    Alpha alpha = format.encoding->alpha;
    if (is_cmyk(*format.encoding)) {
        format.channels = 3;
        alpha = Alpha::straight;
    }
    format.encoding = Encoding{.curve = usual_curve(format.type), .alpha = alpha};
    return format;
}

}  // namespace polyglaze::image
