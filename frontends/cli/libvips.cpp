#include "libvips.hpp"

#include <algorithm>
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
        default: break;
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
    // libvips has one list of errors for the whole process, and these are not the next file's.
    vips_error_clear();
    // The cause is the system's error if there is one, or else the first line.
    constexpr std::string_view system_prefix = "unix error: ";
    std::string_view lines = error.what();
    if (const std::size_t start = lines.find(system_prefix); start != std::string_view::npos) {
        lines.remove_prefix(start + system_prefix.size());
    }
    const std::string_view cause = lines.substr(0, lines.find('\n'));
    return std::string(cause.empty() ? "libvips gives no reason" : cause);
}

vips::VImage as_libvips_image(const ImageView& pixels) {
    return vips::VImage::new_from_memory(
        pixels.data, row_bytes(pixels.width, pixels.format) * pixels.height,
        static_cast<int>(pixels.width), static_cast<int>(pixels.height), pixels.format.channels,
        band_format(pixels.format.type));
}

vips::VImage empty_libvips_image(std::int64_t width, std::int64_t height,
                                 const PixelFormat& format) {
    vips::VImage image(vips_image_new());
    vips_image_init_fields(image.get_image(), static_cast<int>(width), static_cast<int>(height),
                           format.channels, band_format(format.type), VIPS_CODING_NONE,
                           interpretation(format), 1, 1);
    return image;
}

RowReader::RowReader(const vips::VImage& image)
    : region_(vips_region_new(image.get_image()), g_object_unref) {}

void RowReader::read(const ImageView& rows) {
    const vips::VImage destination = as_libvips_image(rows);
    const RegionPtr to(vips_region_new(destination.get_image()), g_object_unref);
    constexpr int strip_height = 16;
    for (int top = 0; top < destination.height(); top += strip_height) {
        const VipsRect strip{0, top, destination.width(),
                             std::min(strip_height, destination.height() - top)};
        const VipsRect source{0, next_row_, strip.width, strip.height};
        if (vips_region_image(to.get(), &strip) != 0 ||
            vips_region_prepare_to(region_.get(), to.get(), &source, 0, top) != 0) {
            throw vips::VError();
        }
        next_row_ += strip.height;
    }
}

}  // namespace polyglaze::cli
