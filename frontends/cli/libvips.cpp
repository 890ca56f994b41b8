#include "libvips.hpp"

#include <mutex>
#include <string_view>

#include "errors.hpp"

namespace polyglaze::cli {
namespace {

void ignore_message(const gchar* /*domain*/, GLogLevelFlags /*level*/, const gchar* /*message*/,
                    gpointer /*context*/) {}

VipsBandFormat band_format(SampleType type) {
    switch (type) {
        case SampleType::u8: return VIPS_FORMAT_UCHAR;
        case SampleType::u16: return VIPS_FORMAT_USHORT;
        case SampleType::f32: return VIPS_FORMAT_FLOAT;
        case SampleType::f16: break;
    }
    throw Error(ErrorCode::internal, "libvips has no 16-bit floats");
}

/// A saver converts the pixels unless this is what it expects of their type and channels.
VipsInterpretation interpretation(const PixelFormat& format) {
    const bool grey = format.channels <= 2;
    if (format.type == SampleType::u16) {
        return grey ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_RGB16;
    }
    if (grey) {
        return VIPS_INTERPRETATION_B_W;
    }
    return format.type == SampleType::u8 ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_scRGB;
}

}  // namespace

void start_libvips() {
    static std::once_flag started;
    std::call_once(started, [] {
        g_log_set_default_handler(ignore_message, nullptr);
        if (VIPS_INIT("polyglaze") != 0) {
            throw Error(ErrorCode::io, "cannot start libvips: " + libvips_reason(vips::VError()));
        }
        // No operation is repeated, so the cache would only keep decoded images alive.
        vips_cache_set_max(0);
    });
}

std::string libvips_reason(const vips::VError& error) {
    // The cause is the system's error if there is one, or else the first line.
    constexpr std::string_view system_prefix = "unix error: ";
    std::string_view lines = error.what();
    if (const std::size_t start = lines.find(system_prefix); start != std::string_view::npos) {
        lines.remove_prefix(start + system_prefix.size());
    }
    const std::string_view cause = lines.substr(0, lines.find('\n'));
    return std::string(cause.empty() ? "libvips gives no reason" : cause);
}

vips::VImage as_libvips_image(const PixelBuffer& pixels) {
    const ImageView& view = pixels.view();
    vips::VImage image = vips::VImage::new_from_memory(
        view.data, pixels.size_in_bytes(), static_cast<int>(view.width),
        static_cast<int>(view.height), view.format.channels, band_format(view.format.type));
    // Not through `copy`, whose result could no longer be written to.
    image.get_image()->Type = interpretation(view.format);
    return image;
}

}  // namespace polyglaze::cli
