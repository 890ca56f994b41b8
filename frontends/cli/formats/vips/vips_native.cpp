// libvips's own format.

#include <stdexcept>

#include "channels.hpp"
#include "formats/common/decoding.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"
#include "formats/common/libvips.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

/// Unpacks the codings that store a pixel in four bytes.
vips::VImage unpacked_vips_image(const vips::VImage& image) {
    switch (image.coding()) {
        case VIPS_CODING_RAD: return image.rad2float();
        case VIPS_CODING_LABQ: return image.LabQ2LabS();
        default: return image;
    }
}

/// Converts an image in a color space that only libvips has to RGB of a similar precision.
vips::VImage in_common_color_space(const vips::VImage& image) {
    const auto converted = [&](VipsInterpretation space) {
        vips::VImage result = image.colourspace(space).copy();
        result.remove(VIPS_META_ICC_NAME);
        return result;
    };
    switch (image.guess_interpretation()) {
        case VIPS_INTERPRETATION_CMYK:
            return image.bands() > 4 ? converted(VIPS_INTERPRETATION_sRGB) : image;
        case VIPS_INTERPRETATION_HSV: return converted(VIPS_INTERPRETATION_sRGB);
        case VIPS_INTERPRETATION_LABS: return converted(VIPS_INTERPRETATION_RGB16);
        case VIPS_INTERPRETATION_LAB:
        case VIPS_INTERPRETATION_LCH:
        case VIPS_INTERPRETATION_CMC:
        case VIPS_INTERPRETATION_XYZ:
        case VIPS_INTERPRETATION_YXY: return converted(VIPS_INTERPRETATION_scRGB);
        default: return image;
    }
}

std::unique_ptr<PageReader> open_vips_native(const std::filesystem::path& path,
                                             const DecoderOptions& options) {
    const vips::VImage stored = libvips::load("vipsload_source", path);
    if (std::filesystem::file_size(path) <
        VIPS_SIZEOF_HEADER + VIPS_IMAGE_SIZEOF_IMAGE(stored.get_image())) {
        throw std::runtime_error("it is truncated");
    }
    const vips::VImage unpacked = unpacked_vips_image(stored);
    const vips::VImage image =
        options.ignores_damaged_tags ? unpacked : in_common_color_space(unpacked);
    Page page = libvips::page_of(image, options);
    Encoding& encoding = *page.format.encoding;
    if (image.interpretation() == VIPS_INTERPRETATION_MULTIBAND && image.bands() > 1 &&
        !encoding.space) {
        encoding.alpha = Alpha::none;
        encoding.curve = page.format.type == SampleType::u8 ? Curve::unspecified : Curve::data;
    }
    return libvips::reader(image, page);
}

/// Writes row by row, since `vipssave_target` takes nothing but a named file.
void encode_vips_native(const std::filesystem::path& path, PageReader& pages,
                        const EncoderOptions& /*options*/) {
    const Page page = pages.open_page(0);
    const auto require = [](bool has_succeeded) {
        if (!has_succeeded) {
            throw std::runtime_error(libvips::reason(vips::VError()));
        }
    };
    Page one_row = page;
    one_row.height = 1;
    const PixelBuffer unread(page.width, 1, page.format);
    const vips::VImage header = libvips::borrowed_image(one_row, unread.view().data);
    const vips::VImage file(
        VIPS_IMAGE(g_object_new(VIPS_TYPE_IMAGE, "filename", path.c_str(), "mode", "w", nullptr)));
    VipsImage* const image = file.get_image();
    require(vips_object_build(VIPS_OBJECT(image)) == 0 &&
            vips_image_pipelinev(image, VIPS_DEMAND_STYLE_ANY, header.get_image(), nullptr) == 0);
    image->Ysize = static_cast<int>(page.height);
    const PixelFormat& format = page.format;
    if (!space_to_tag(format) &&
        (has_extra_band(format) || (is_data(format) && format.channels == 3))) {
        image->Type = VIPS_INTERPRETATION_MULTIBAND;
    }
    int y = 0;
    for_each_row(pages, page, [&](std::span<std::uint8_t> row) {
        require(vips_image_write_line(image, y++, row.data()) == 0);
    });
}

bool has_vips_native_signature(std::string_view start) {
    return start.starts_with("\xb6\xa6\xf2\x08") || start.starts_with("\x08\xf2\xa6\xb6");
}

bool vips_native_can_tag(const PixelFormat& format) {
    return space_to_tag(format).model() == ColorModel::cmyk || can_embed_profile(format);
}

}  // namespace

Format vips_native_format() {
    using enum SampleType;
    return {.name = "VIPS",
            .extensions = {".v", ".vips"},
            .has_signature = has_vips_native_signature,
            .open = open_vips_native,
            .encode = encode_vips_native,
            .depths = {u8, i8, u16, i16, u32, i32, f32, f64},
            .channels = {1, 2, 3, 4},
            .holds_extra_band = true,
            .can_tag = vips_native_can_tag,
            .has_lossless = true};
}

}  // namespace polyglaze::cli
