#include "stored_image.hpp"

#include <unistd.h>

#include <cstdio>
#include <limits>
#include <memory>

#include "errors.hpp"
#include "libvips.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;
using vips::VImage;

vips::VOption* load_options() {
    // Without `fail_on`, libvips fills in what a truncated file lacks.
    return VImage::option()
        ->set("access", VIPS_ACCESS_SEQUENTIAL)
        ->set("fail_on", VIPS_FAIL_ON_ERROR);
}

/// Some loaders take only a name, and look for options in it, as in `name[page=2]`. So they get a
/// name for the open file instead. They may open it again to decode: it must outlive the image.
VImage load_by_descriptor(const fs::path& path) {
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                         std::fclose);
    if (!file) {
        throw cannot_read(path, system_reason());
    }
    const std::string name = fmt::format("/dev/fd/{}", fileno(file.get()));
    const bool is_known = vips_foreign_find_load(name.c_str()) != nullptr;
    vips_error_clear();
    if (!is_known) {
        throw cannot_read(path, "it is not an image in a known format");
    }
    VImage image = VImage::new_from_file(name.c_str(), load_options());
    g_object_set_data_full(G_OBJECT(image.get_image()), "polyglaze-file", file.release(),
                           [](gpointer held) { std::fclose(static_cast<std::FILE*>(held)); });
    return image;
}

/// The same file, which libvips cannot map: one that it maps stays in memory as it is read.
vips::VSource unmappable(const vips::VSource& file) {
    const auto read = [](VipsSourceCustom*, void* bytes, gint64 count, VipsSource* from) {
        return vips_source_read(from, bytes, count);
    };
    const auto seek = [](VipsSourceCustom*, gint64 offset, int whence, VipsSource* from) {
        return vips_source_seek(from, offset, whence);
    };
    vips_source_rewind(file.get_source());
    vips::VSource source(VIPS_SOURCE(vips_source_custom_new()));
    g_signal_connect(source.get_source(), "read", G_CALLBACK(+read), file.get_source());
    g_signal_connect(source.get_source(), "seek", G_CALLBACK(+seek), file.get_source());
    g_object_set_data_full(G_OBJECT(source.get_source()), "polyglaze-file",
                           g_object_ref(file.get_source()), g_object_unref);
    return source;
}

VImage load(const fs::path& path) {
    if (access(path.c_str(), R_OK) != 0) {
        throw cannot_read(path, system_reason());
    }
    if (fs::is_directory(path)) {
        throw cannot_read(path, "it is a folder");
    }
    const vips::VSource source = vips::VSource::new_from_file(path.c_str());
    const char* const loader = vips_foreign_find_load_source(source.get_source());
    if (loader == nullptr) {
        return load_by_descriptor(path);
    }
    const bool would_map = std::string_view(loader).starts_with("VipsForeignLoadPpm");
    return VImage::new_from_source(would_map ? unmappable(source) : source, "", load_options());
}

VImage cmyk_to_srgb(const VImage& image) {
    vips::VOption* options = VImage::option()
                                 ->set("embedded", true)
                                 ->set("input_profile", "cmyk")
                                 ->set("depth", image.format() == VIPS_FORMAT_UCHAR ? 8 : 16);
    return image.icc_transform("srgb", options);
}

/// Leaves grey and RGB as they are, and converts other colour spaces at a like precision.
VImage to_grey_or_rgb(const VImage& image) {
    switch (image.guess_interpretation()) {
        case VIPS_INTERPRETATION_CMYK: return cmyk_to_srgb(image);
        case VIPS_INTERPRETATION_LABQ:
        case VIPS_INTERPRETATION_HSV: return image.colourspace(VIPS_INTERPRETATION_sRGB);
        case VIPS_INTERPRETATION_LABS: return image.colourspace(VIPS_INTERPRETATION_RGB16);
        case VIPS_INTERPRETATION_LAB:
        case VIPS_INTERPRETATION_LCH:
        case VIPS_INTERPRETATION_CMC:
        case VIPS_INTERPRETATION_XYZ:
        case VIPS_INTERPRETATION_YXY: return image.colourspace(VIPS_INTERPRETATION_scRGB);
        default: return image;
    }
}

/// Undoes the packings that hold a pixel in four bytes.
VImage unpack(const VImage& image) {
    switch (image.coding()) {
        case VIPS_CODING_RAD: return image.rad2float();
        case VIPS_CODING_LABQ: return image.LabQ2LabS();
        default: return image;
    }
}

/// The stored integer that stands for 1.
double full_scale(const VImage& image) {
    // A PGM or PPM file states its own, which libvips does not apply.
    if (image.get_typeof("ppm-max-value") != 0) {
        return image.get_double("ppm-max-value");
    }
    switch (image.format()) {
        case VIPS_FORMAT_CHAR: return std::numeric_limits<std::int8_t>::max();
        case VIPS_FORMAT_UCHAR: return std::numeric_limits<std::uint8_t>::max();
        case VIPS_FORMAT_SHORT: return std::numeric_limits<std::int16_t>::max();
        case VIPS_FORMAT_USHORT: return std::numeric_limits<std::uint16_t>::max();
        case VIPS_FORMAT_INT: return std::numeric_limits<std::int32_t>::max();
        default: return std::numeric_limits<std::uint32_t>::max();
    }
}

VImage to_nearest_sample_type(const VImage& image) {
    const SampleType type = nearest_sample_type(image.format());
    if (type == SampleType::f32) {
        return image.cast(VIPS_FORMAT_FLOAT);
    }
    const bool narrow = type == SampleType::u8;
    const double scale = (narrow ? 255 : 65535) / full_scale(image);
    if (scale == 1) {
        return image;
    }
    return image.linear(scale, 0.5).cast(narrow ? VIPS_FORMAT_UCHAR : VIPS_FORMAT_USHORT);
}

}  // namespace

Error undecodable(const fs::path& path, const vips::VError& error) {
    return cannot_read(path, fmt::format("it is truncated, damaged or of an unsupported kind ({})",
                                         libvips_reason(error)));
}

SampleType nearest_sample_type(VipsBandFormat format) {
    if (vips_band_format_isint(format) == FALSE) {
        return SampleType::f32;
    }
    return vips_format_sizeof(format) == 1 ? SampleType::u8 : SampleType::u16;
}

VImage open_stored_image(const fs::path& path, bool raw) {
    start_libvips();
    try {
        const VImage stored = load(path);
        const VImage image = unpack(raw ? stored : to_grey_or_rgb(stored));
        if (image.bands() > 4) {
            throw cannot_read(path, fmt::format("it has {} channels, of 4 at most", image.bands()));
        }
        if (vips_band_format_iscomplex(image.format()) != FALSE) {
            throw cannot_read(path, "its samples are complex numbers");
        }
        return to_nearest_sample_type(image);
    } catch (const vips::VError& error) {
        throw undecodable(path, error);
    }
}

}  // namespace polyglaze::cli
