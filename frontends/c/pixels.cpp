#include "pixels.hpp"

#include <array>
#include <bit>

#include "handles.hpp"

namespace polyglaze::c {
namespace {

constexpr pgz_format order_mask = 0xf0;
constexpr pgz_format alpha_mask = 0xf0000000;

constexpr std::int64_t field_of(pgz_format format, pgz_format mask) {
    return (format & mask) >> std::countr_zero(mask);
}

/// Decodes one bit field of a format. `first` is the field's value for the enumeration's first
/// member.
template <class Enum>
Enum decode(pgz_format format, pgz_format mask, int first, Enum last, const char* what) {
    const std::int64_t index = field_of(format, mask) - first;
    if (index < 0 || index > static_cast<std::int64_t>(last)) {
        refuse("the format {:#x} has no valid {}", format, what);
    }
    return static_cast<Enum>(index);
}

template <class Enum>
pgz_format encode(Enum value, pgz_format mask, int first) {
    return (static_cast<pgz_format>(value) + first) << std::countr_zero(mask);
}

/// The kinds of alpha, in the order of their field's values, from 1.
constexpr std::array alphas{Alpha::premultiplied, Alpha::none, Alpha::straight};

Curve usual_curve(SampleType type) {
    if (type == SampleType::u8 || type == SampleType::u16) {
        return Curve::srgb;
    }
    return is_float(type) ? Curve::linear : Curve::data;
}

Encoding encoding_of(pgz_format format) {
    const bool has_curve = (format & PGZ_CURVE_MASK) != 0;
    Encoding encoding{
        has_curve ? decode(format, PGZ_CURVE_MASK, 1, Curve::hlg, "curve") : Curve::unspecified,
        decode(format, PGZ_PRIMARIES_MASK, 0, Primaries::bt2020, "primaries")};
    if ((format & alpha_mask) != 0) {
        encoding.alpha =
            alphas.at(decode(format, alpha_mask, 1, alphas.size() - 1, "kind of alpha"));
    }
    return encoding;
}

/// The bits for a format's encoding. Defaults are left out, so that a common format compares equal
/// to its named constant.
pgz_format code_of_encoding(const PixelFormat& format) {
    const Encoding& encoding = *format.encoding;
    pgz_format code = encode(encoding.primaries, PGZ_PRIMARIES_MASK, 0);
    if (encoding.alpha != Encoding{encoding.curve}.alpha) {
        code |= encode(std::ranges::find(alphas, encoding.alpha) - alphas.begin(), alpha_mask, 1);
    }
    // A single channel of more than 8 bits always states a color curve, since a source without one
    // would be read as plain data.
    const bool is_usual =
        code == 0 && encoding.curve == usual_curve(format.type) &&
        (format.channels > 1 || format.type == SampleType::u8 || encoding.curve == Curve::data);
    if (encoding.curve != Curve::unspecified && !is_usual) {
        code |= encode(encoding.curve, PGZ_CURVE_MASK, 1);
    }
    return code;
}

}  // namespace

SampleType sample_type_of(pgz_format format) {
    return decode(format, PGZ_SAMPLE_TYPE_MASK, 1, SampleType::f64, "type of sample");
}

PixelFormat format_of(pgz_format format, const pgz_color_space* space) {
    PixelFormat result{sample_type_of(format),
                       1 + decode(format, PGZ_CHANNEL_COUNT_MASK, 1, 3, "channels"),
                       decode(format, order_mask, 0, ChannelOrder::bgr, "order of channels")};
    if ((format & (PGZ_CURVE_MASK | PGZ_PRIMARIES_MASK | alpha_mask)) != 0 || space != nullptr) {
        result.encoding = encoding_of(format);
        result.encoding->space = space != nullptr ? space->value : ColorSpace();
    }
    return result;
}

pgz_format code_of(const PixelFormat& format) {
    const pgz_format code = encode(format.channels, PGZ_CHANNEL_COUNT_MASK, 0) |
                            encode(format.order, order_mask, 0) |
                            encode(format.type, PGZ_SAMPLE_TYPE_MASK, 1);
    return code | (format.encoding ? code_of_encoding(format) : 0);
}

ImageView view_of(const pgz_view* view, const char* name) {
    const pgz_view taken = read_struct(view, name);
    return {taken.data,
            taken.width,
            taken.height,
            format_of(taken.format, taken.color_space),
            {taken.row_stride, taken.pixel_stride, taken.channel_stride}};
}

pgz_view packed_view(const ConstImageView& view) {
    pgz_view packed = pgz_view_of(view.data, view.width, view.height, code_of(view.format));
    packed.channel_stride = sample_size(view.format.type);
    packed.pixel_stride = packed.channel_stride * view.format.channels;
    packed.row_stride = packed.pixel_stride * view.width;
    return packed;
}

void pass_strip(pgz_region_callback callback, void* user, const Region& region,
                const ConstImageView& view, pgz_format format, const char* name) {
    const pgz_region where{region.x, region.y, region.width, region.height};
    pgz_view pixels = packed_view(view);
    pixels.format = format;
    cancel_unless(callback(user, &where, &pixels), name);
}

}  // namespace polyglaze::c

using namespace polyglaze;
using namespace polyglaze::c;

pgz_status pgz_pinned_image_new(const pgz_device* device, int64_t width, int64_t height,
                                pgz_format format, pgz_pinned_image** pinned) {
    return produce(pinned, [&] {
        return PinnedImage(value_of(device, "device"), width, height, format_of(format));
    });
}

pgz_status pgz_pinned_image_get_view(const pgz_pinned_image* pinned, pgz_view* view) {
    return guarded(
        [&] { write_struct(packed_view(value_of(pinned, "pinned").view()), view, "view"); });
}
