#include "formats/common/libvips.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>
#include <utility>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/stdio_file.hpp"
#include "metadata/exif_block.hpp"
#include "metadata/iptc.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli::libvips {
namespace {

using vips::VImage;
using RegionPtr = std::unique_ptr<VipsRegion, void (*)(gpointer)>;
using TypeAndFormat = std::pair<SampleType, VipsBandFormat>;

constexpr std::array<TypeAndFormat, 8> band_formats{{
    {SampleType::u8, VIPS_FORMAT_UCHAR},
    {SampleType::i8, VIPS_FORMAT_CHAR},
    {SampleType::u16, VIPS_FORMAT_USHORT},
    {SampleType::i16, VIPS_FORMAT_SHORT},
    {SampleType::u32, VIPS_FORMAT_UINT},
    {SampleType::i32, VIPS_FORMAT_INT},
    {SampleType::f32, VIPS_FORMAT_FLOAT},
    {SampleType::f64, VIPS_FORMAT_DOUBLE},
}};

SampleType sample_type(VipsBandFormat format) {
    const auto* const found = std::ranges::find(band_formats, format, &TypeAndFormat::second);
    if (found == band_formats.end()) {
        throw std::runtime_error("its samples are complex numbers");
    }
    return found->first;
}

/// The interpretation that libvips expects for the format's type and channels. With any other, a
/// saver would convert the pixels.
VipsInterpretation interpretation(const PixelFormat& format) {
    const ColorSpace space = space_to_tag(format);
    if (space && space.model() == ColorModel::cmyk) {
        return VIPS_INTERPRETATION_CMYK;
    }
    const bool grey = format.channels <= 2;
    if (format.type == SampleType::u16) {
        return grey ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_RGB16;
    }
    if (grey) {
        return VIPS_INTERPRETATION_B_W;
    }
    return is_float(format.type) ? VIPS_INTERPRETATION_scRGB : VIPS_INTERPRETATION_sRGB;
}

std::string_view blob_of(const VImage& image, const char* name) {
    if (image.get_typeof(name) != VIPS_TYPE_BLOB) {
        return {};
    }
    std::size_t size = 0;
    const void* const bytes = image.get_blob(name, &size);
    return byte_view(bytes, size);
}

void set_blob(const VImage& image, const char* name, std::string_view bytes) {
    if (!bytes.empty()) {
        vips_image_set_blob_copy(image.get_image(), name, bytes.data(), bytes.size());
    }
}

PixelFormat pixel_format_of(const VImage& image, const DecoderOptions& options) {
    const bool is_cmyk = image.interpretation() == VIPS_INTERPRETATION_CMYK && image.bands() == 4;
    const ColorSpace space =
        embedded_profile(blob_of(image, VIPS_META_ICC_NAME),
                         is_cmyk ? ColorModel::cmyk : grey_or_rgb(image.bands()), options);
    return tagged_format(sample_type(image.format()), image.bands(), space,
                         is_cmyk ? Alpha::none : Alpha::straight);
}

Metadata metadata_of(const VImage& image) {
    Metadata metadata{.exif = tiff_structure_in(blob_of(image, VIPS_META_EXIF_NAME)),
                      .xmp = std::string(blob_of(image, VIPS_META_XMP_NAME))};
    // For an image that came from a JPEG, libvips keeps the whole Photoshop segment.
    const std::string_view iptc = blob_of(image, VIPS_META_IPTC_NAME);
    metadata.iptc =
        iptc.starts_with(photoshop_header) ? iptc_in_photoshop_resources(iptc) : std::string(iptc);
    // libvips reports a missing resolution as one pixel per millimeter.
    if (image.xres() != 1 || image.yres() != 1) {
        metadata.x_pixels_per_mm = image.xres();
        metadata.y_pixels_per_mm = image.yres();
    }
    return metadata;
}

VImage with_tags(const VImage& pixels, const Page& page) {
    const Metadata& metadata = page.metadata;
    const bool has_resolution = metadata.x_pixels_per_mm > 0 && metadata.y_pixels_per_mm > 0;
    VImage image = pixels.copy(VImage::option()
                                   ->set("interpretation", interpretation(page.format))
                                   ->set("xres", has_resolution ? metadata.x_pixels_per_mm : 1.0)
                                   ->set("yres", has_resolution ? metadata.y_pixels_per_mm : 1.0));
    set_blob(image, VIPS_META_ICC_NAME, profile_to_embed(page.format));
    set_blob(image, VIPS_META_XMP_NAME, metadata.xmp);
    set_blob(image, VIPS_META_IPTC_NAME, metadata.iptc);
    if (!metadata.exif.empty()) {
        set_blob(image, VIPS_META_EXIF_NAME, std::string(exif_header) + metadata.exif);
    }
    return image;
}

VImage untagged_image(const void* pixels, std::int64_t width, std::int64_t height,
                      const PixelFormat& format) {
    return VImage(vips_image_new_from_memory(pixels, row_bytes(width, format) * height,
                                             static_cast<int>(width), static_cast<int>(height),
                                             format.channels, band_format(format.type)));
}

/// Reads on the calling thread. `VImage::write` would use libvips's thread pool, which can lose an
/// error in the last rows (8.14), and so accept a truncated file.
class ImageReader final : public PageReader {
public:
    ImageReader(VImage image, Page page) : image_(std::move(image)), page_(std::move(page)) {}

    Contents contents() const override { return {}; }
    Page open_page(int /*index*/) override { return page_; }

    void read_rows(const ImageView& rows) override {
        // A region belongs to the thread that made it, and the next call may be another thread's.
        const RegionPtr from(vips_region_new(image_.get_image()), g_object_unref);
        const VImage destination = untagged_image(rows.data, rows.width, rows.height, page_.format);
        const RegionPtr to(vips_region_new(destination.get_image()), g_object_unref);
        for (int top = 0; top < destination.height(); top += strip_height) {
            const VipsRect strip{0, top, destination.width(),
                                 std::min(strip_height, destination.height() - top)};
            const VipsRect source{0, next_row_, strip.width, strip.height};
            if (vips_region_image(to.get(), &strip) != 0 ||
                vips_region_prepare_to(from.get(), to.get(), &source, 0, top) != 0) {
                throw damaged(reason(vips::VError()));
            }
            next_row_ += strip.height;
        }
    }

private:
    VImage image_;
    Page page_;
    int next_row_ = 0;
};

}  // namespace

void start() {
    static std::once_flag started;
    std::call_once(started, [] {
        g_log_set_default_handler([](const gchar*, GLogLevelFlags, const gchar*, gpointer) {},
                                  nullptr);
        if (VIPS_INIT("polyglaze") != 0) {
            throw std::runtime_error("cannot start libvips: " + reason(vips::VError()));
        }
        // No operation is repeated, so the cache would only keep decoded images alive.
        vips_cache_set_max(0);
    });
}

bool has_operation(const char* name) {
    start();
    return vips_type_find("VipsOperation", name) != 0;
}

void require_operation(const char* name) {
    if (!has_operation(name)) {
        throw std::runtime_error(fmt::format("this libvips was built without {}", name));
    }
}

VipsBandFormat band_format(SampleType type) {
    const auto* const found = std::ranges::find(band_formats, type, &TypeAndFormat::first);
    if (found == band_formats.end()) {
        throw std::runtime_error("libvips has no 16-bit floats");
    }
    return found->second;
}

std::string reason(const vips::VError& error) {
    // libvips has one error buffer for the whole process. Clear it, so that these errors are not
    // reported for the next file.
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

std::string built_in_profile(const char* name) {
    start();
    VipsBlob* blob = nullptr;
    if (vips_profile_load(name, &blob, nullptr) != 0) {
        throw std::runtime_error(reason(vips::VError()));
    }
    const std::unique_ptr<VipsArea, void (*)(VipsArea*)> area(VIPS_AREA(blob), vips_area_unref);
    return std::string(byte_view(area->data, area->length));
}

VImage load(const char* loader, const std::filesystem::path& path) {
    require_operation(loader);
    try {
        const vips::VSource source = vips::VSource::new_from_file(path.c_str());
        VImage image;
        // Without `fail_on`, libvips fills in what a truncated file lacks.
        VImage::call(loader, VImage::option()
                                 ->set("source", source)
                                 ->set("access", VIPS_ACCESS_SEQUENTIAL)
                                 ->set("fail_on", VIPS_FAIL_ON_ERROR)
                                 ->set("out", &image));
        return image;
    } catch (const vips::VError& error) {
        throw damaged(reason(error));
    }
}

Page page_of(const VImage& image, const DecoderOptions& options) {
    return {.width = image.width(),
            .height = image.height(),
            .format = pixel_format_of(image, options),
            .orientation = vips_image_get_orientation(image.get_image()),
            .metadata = metadata_of(image)};
}

std::unique_ptr<PageReader> reader(const VImage& image, const Page& page) {
    return std::make_unique<ImageReader>(image, page);
}

VImage borrowed_image(const Page& page, const void* pixels) {
    start();
    return with_tags(untagged_image(pixels, page.width, page.height, page.format), page);
}

}  // namespace polyglaze::cli::libvips
