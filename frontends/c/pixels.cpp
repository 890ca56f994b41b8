#include "pixels.hpp"

#include <bit>

#include "handles.hpp"

namespace polyglaze::c {
namespace {

constexpr pgz_format order_mask = 0xf0;
constexpr pgz_format alpha_mask = 0xf0000000;

constexpr std::int64_t field_of(pgz_format format, pgz_format mask) {
    return (format & mask) >> std::countr_zero(mask);
}

/// `first` is the field's value for the enumeration's first member.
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

Encoding encoding_of(pgz_format format, SampleType type) {
    const bool is_integer = type == SampleType::u8 || type == SampleType::u16;
    Encoding encoding{is_integer ? Curve::srgb : Curve::linear,
                      decode(format, PGZ_PRIMARIES_MASK, 0, Primaries::display_p3, "primaries"),
                      decode(format, alpha_mask, 0, Alpha::premultiplied, "kind of alpha")};
    if ((format & PGZ_CURVE_MASK) != 0) {
        encoding.curve = decode(format, PGZ_CURVE_MASK, 1, Curve::data, "curve");
    }
    return encoding;
}

}  // namespace

SampleType sample_type_of(pgz_format format) {
    return decode(format, PGZ_SAMPLE_TYPE_MASK, 1, SampleType::f32, "type of sample");
}

PixelFormat format_of(pgz_format format) {
    PixelFormat result{sample_type_of(format),
                       1 + decode(format, PGZ_CHANNEL_COUNT_MASK, 1, 3, "channels"),
                       decode(format, order_mask, 0, ChannelOrder::bgr, "order of channels")};
    if ((format & (PGZ_CURVE_MASK | PGZ_PRIMARIES_MASK | alpha_mask)) != 0) {
        result.encoding = encoding_of(format, result.type);
    }
    return result;
}

pgz_format code_of(const PixelFormat& format) {
    pgz_format code = encode(format.channels, PGZ_CHANNEL_COUNT_MASK, 0) |
                      encode(format.order, order_mask, 0) |
                      encode(format.type, PGZ_SAMPLE_TYPE_MASK, 1);
    // The usual encoding is left out, so that a format compares equal to its constant.
    if (format.encoding && format.encoding != encoding_of(code, format.type)) {
        const auto& [curve, primaries, alpha, space] = *format.encoding;
        code |= encode(curve, PGZ_CURVE_MASK, 1) | encode(primaries, PGZ_PRIMARIES_MASK, 0) |
                encode(alpha, alpha_mask, 0);
    }
    return code;
}

ImageView view_of(const pgz_view* view, const char* name) {
    const pgz_view taken = take(view, name);
    return {taken.data,
            taken.width,
            taken.height,
            format_of(taken.format),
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
                const ConstImageView& view, const char* name) {
    const pgz_region where{region.x, region.y, region.width, region.height};
    const pgz_view pixels = packed_view(view);
    go_on_if(callback(user, &where, &pixels), name);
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
    return guarded([&] { give(packed_view(value_of(pinned, "pinned").view()), view, "view"); });
}
