#include "formats/tiff/tiff_color_encoder.hpp"

#include <vector>

#include "channels.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/tiff/tiff_color.hpp"
#include "formats/tiff/tiff_lab.hpp"

namespace polyglaze::cli {
namespace {

std::uint16_t photometric_for(const Page& page) {
    const PixelFormat& format = page.format;
    const Encoding& encoding = *format.encoding;
    if (has_inks(format)) {
        return PHOTOMETRIC_SEPARATED;
    }
    if (encoding.space && encoding.space.model() == ColorModel::lab) {
        return PHOTOMETRIC_CIELAB;
    }
    const auto* source = std::any_cast<TiffSamples>(&page.layout);
    const bool is_like_source =
        source != nullptr && source->type == format.type && source->per_pixel == format.channels;
    const bool has_rgb_profile = format.channels > 2 && encoding.space;
    if (is_like_source && !has_rgb_profile &&
        (source->photometric == PHOTOMETRIC_MINISWHITE ||
         source->photometric == PHOTOMETRIC_MINISBLACK)) {
        return source->photometric;
    }
    const bool is_bands =
        encoding.curve == Curve::data && !encoding.space && format.type != SampleType::u8;
    return format.channels <= 2 || is_bands ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
}

void write_extra_samples(TiffFile& file, const PixelFormat& format, int count) {
    std::vector<std::uint16_t> kinds(count, EXTRASAMPLE_UNSPECIFIED);
    if (has_alpha(format)) {
        kinds.back() = EXTRASAMPLE_UNASSALPHA;
    }
    file.set(TIFFTAG_EXTRASAMPLES, count, kinds.data());
}

}  // namespace

void encode_tiff_color(std::span<std::byte> pixels, const Page& page) {
    const std::uint16_t photometric = photometric_for(page);
    if (photometric == PHOTOMETRIC_MINISWHITE && stands_for_fraction(page.format.type)) {
        invert_grey(pixels, page.format);
    } else if (photometric == PHOTOMETRIC_CIELAB) {
        encode_tiff_lab(pixels, page.format);
    }
}

void write_tiff_color(TiffFile& file, const Page& page) {
    const PixelFormat& format = page.format;
    const std::uint16_t photometric = photometric_for(page);
    file.set(TIFFTAG_PHOTOMETRIC, photometric);
    const int extra = format.channels -
                      color_samples_of({.per_pixel = format.channels, .photometric = photometric});
    if (extra > 0) {
        write_extra_samples(file, format, extra);
    }
    // sRGB can be left untagged, except in floats and in one deep channel, which would not be read
    // back as sRGB.
    const ColorSpace& space = format.encoding->space;
    const bool is_usual =
        format.type == SampleType::u8 || (format.type == SampleType::u16 && format.channels > 1);
    if (space && photometric != PHOTOMETRIC_CIELAB &&
        !(is_usual && profile_to_embed(format).empty())) {
        const std::span<const std::byte> profile = space.icc(format.channels);
        file.set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
    }
}

}  // namespace polyglaze::cli
