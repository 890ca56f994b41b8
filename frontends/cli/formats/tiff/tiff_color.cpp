#include "formats/tiff/tiff_color.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "formats/common/embedded_profile.hpp"
#include "formats/common/libvips.hpp"
#include "formats/common/sample_range.hpp"
#include "formats/tiff/tiff_lab.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

bool is_tiff_lab(const TiffSamples& samples) {
    return samples.photometric == PHOTOMETRIC_CIELAB || samples.photometric == PHOTOMETRIC_ICCLAB;
}

bool has_inks_and_extra_sample(const TiffSamples& samples) {
    return samples.photometric == PHOTOMETRIC_SEPARATED && samples.per_pixel == 5 &&
           stands_for_fraction(samples.type) && samples.bits == 8 * sample_size(samples.type);
}

void check_tiff_color(const TiffFile& file, const TiffSamples& samples) {
    if (samples.photometric == PHOTOMETRIC_SEPARATED &&
        (samples.per_pixel < 4 || file.value<std::uint16_t>(TIFFTAG_INKSET) != INKSET_CMYK)) {
        throw std::runtime_error("its inks are not CMYK");
    }
    const bool has_palette = samples.photometric == PHOTOMETRIC_PALETTE;
    const int channels = samples.per_pixel + (has_palette ? 2 : 0);
    if (channels > 4 && !has_inks_and_extra_sample(samples)) {
        throw std::runtime_error(fmt::format("it has {} channels, of 4 at most", channels));
    }
    if (samples.per_pixel < color_samples_of(samples)) {
        throw std::runtime_error("it has too few channels for its kind of color");
    }
    const bool is_whole = samples.bits == 8 * sample_size(samples.type);
    const bool is_usual_lab =
        is_whole && (stands_for_fraction(samples.type) || samples.type == SampleType::f32);
    const bool is_usual_ycbcr =
        is_whole && samples.type == SampleType::u8 && samples.per_pixel <= 3;
    if ((is_tiff_lab(samples) && !is_usual_lab) ||
        (samples.photometric == PHOTOMETRIC_YCBCR && !is_usual_ycbcr) ||
        (has_palette && !stands_for_fraction(samples.type))) {
        throw std::runtime_error(
            fmt::format("its kind of color is not supported in {} samples of {} bits",
                        samples.per_pixel, samples.bits));
    }
}

Alpha tiff_alpha_of(const TiffFile& file, const TiffSamples& samples) {
    const int color_samples = color_samples_of(samples);
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    if (TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) == 0 || count == 0) {
        // OpenCV, among others, writes RGBA without the tag.
        const bool is_bands = color_samples == 1 && samples.per_pixel > 1;
        return is_bands || color_samples == 4 ? Alpha::none : Alpha::straight;
    }
    if (color_samples == 1 && samples.per_pixel == 3) {
        return Alpha::none;
    }
    switch (kinds[count - 1]) {
        case EXTRASAMPLE_ASSOCALPHA: return Alpha::premultiplied;
        case EXTRASAMPLE_UNASSALPHA: return Alpha::straight;
        default: return Alpha::none;
    }
}

std::string_view tiff_profile_of(const TiffFile& file) {
    std::uint32_t size = 0;
    const char* profile = nullptr;
    TIFFGetField(file.get(), TIFFTAG_ICCPROFILE, &size, &profile);
    return {profile, size};
}

/// The color space of the file's chromaticity tags. Many writers state sRGB's in every file, so
/// those count as no tag.
ColorSpace space_of_tiff_chromaticities(const TiffFile& file, SampleType type) {
    const auto primaries = file.find<const float*>(TIFFTAG_PRIMARYCHROMATICITIES);
    const auto white = file.find<const float*>(TIFFTAG_WHITEPOINT);
    if (!primaries || !white ||
        std::ranges::any_of(std::span(*primaries, 6), [](float value) { return value == 0; })) {
        return {};
    }
    const float* const xy = *primaries;
    const Chromaticities stated{
        {xy[0], xy[1]}, {xy[2], xy[3]}, {xy[4], xy[5]}, {(*white)[0], (*white)[1]}};
    if (ColorSpace::from_chromaticities(stated, std::nullopt).is_srgb()) {
        return {};
    }
    return ColorSpace::from_chromaticities(stated,
                                           is_float(type) ? std::optional(1.0) : std::nullopt);
}

ColorSpace tiff_space_of(const TiffFile& file, const TiffSamples& samples,
                         const PixelFormat& format, const DecoderOptions& options) {
    if (is_tiff_lab(samples)) {
        return ColorSpace::lab();
    }
    if (!stands_for_fraction(format.type) && !is_float(format.type)) {
        return {};
    }
    if (samples.photometric == PHOTOMETRIC_SEPARATED) {
        return embedded_profile(tiff_profile_of(file), ColorModel::cmyk, options);
    }
    ColorSpace space =
        embedded_profile(tiff_profile_of(file), grey_or_rgb(format.channels), options);
    if (space || samples.photometric != PHOTOMETRIC_RGB) {
        return space;
    }
    return tagged_space(options, [&] { return space_of_tiff_chromaticities(file, format.type); });
}

Encoding tiff_encoding_of(const TiffFile& file, const TiffSamples& samples,
                          const PixelFormat& format, const DecoderOptions& options) {
    const ColorSpace space = samples.photometric == PHOTOMETRIC_LOGL
                                 ? ColorSpace::of(Curve::linear)
                                 : tiff_space_of(file, samples, format, options);
    Encoding encoding =
        *tagged_format(format.type, format.channels, space, tiff_alpha_of(file, samples)).encoding;
    const bool is_bands = samples.photometric == PHOTOMETRIC_MINISBLACK && samples.per_pixel > 1 &&
                          (encoding.alpha == Alpha::none || samples.per_pixel > 2);
    if (is_bands && samples.bits > 8 && !encoding.space) {
        encoding.curve = Curve::data;
    }
    return encoding;
}

/// LogLuv decodes to CIE XYZ, which no `ColorSpace` describes.
void xyz_to_linear_srgb(std::span<std::byte> pixels) {
    using Triple = std::array<float, 3>;
    for (std::size_t i = 0; i < pixels.size() / sizeof(Triple); ++i) {
        const auto [x, y, z] = load_sample<Triple>(pixels.data(), i);
        const Triple rgb{3.240970F * x - 1.537383F * y - 0.498611F * z,
                         -0.969244F * x + 1.875968F * y + 0.041555F * z,
                         0.055630F * x - 0.203977F * y + 1.056972F * z};
        store_sample(pixels.data(), i, rgb);
    }
}

/// The divisor that turns a color map back into the 8-bit colors that it was made from, or nullopt
/// if it was not made from such colors.
std::optional<int> palette_divisor(const std::vector<std::array<std::uint16_t, 3>>& palette) {
    // 257 is the correct factor. Old writers shift by 8 bits, or do not scale at all.
    for (const int divisor : {257, 256, 1}) {
        const auto fits = [&](int value) { return value % divisor == 0 && value / divisor <= 255; };
        if (std::ranges::all_of(
                palette, [&](const auto& color) { return std::ranges::all_of(color, fits); })) {
            return divisor;
        }
    }
    return std::nullopt;
}

}  // namespace

int color_samples_of(const TiffSamples& samples) {
    switch (samples.photometric) {
        case PHOTOMETRIC_MINISBLACK:
        case PHOTOMETRIC_MINISWHITE:
        case PHOTOMETRIC_MASK:
        case PHOTOMETRIC_PALETTE:
        case PHOTOMETRIC_LOGL: return 1;
        case PHOTOMETRIC_RGB:
        case PHOTOMETRIC_YCBCR: return samples.per_pixel == 1 ? 1 : 3;
        case PHOTOMETRIC_CIELAB:
        case PHOTOMETRIC_ICCLAB:
        case PHOTOMETRIC_LOGLUV: return 3;
        case PHOTOMETRIC_SEPARATED: return 4;
        default:
            throw std::runtime_error(fmt::format(
                "its photometric interpretation, {}, is not supported", samples.photometric));
    }
}

void invert_grey(std::span<std::byte> pixels, const PixelFormat& format) {
    with_unsigned_type(sample_size(format.type), [&]<class Sample>(Sample) {
        change_channels<Sample>(pixels, format.channels, 0, 1, [](Sample value) { return ~value; });
    });
}

TiffColor::TiffColor(const TiffFile& file, const TiffSamples& samples,
                     const DecoderOptions& options)
    : samples_(samples), format_{.type = samples.type, .channels = samples.per_pixel} {
    check_tiff_color(file, samples);
    if (samples.photometric == PHOTOMETRIC_PALETTE) {
        read_palette(file);
    } else if (stands_for_fraction(samples.type) && samples.bits != 8 * sample_size(samples.type)) {
        bits_ = samples.bits;
    }
    format_.encoding = tiff_encoding_of(file, samples, format_, options);
    if (has_inks_and_extra_sample(samples)) {
        inks_ = format_.encoding;
        format_ = tagged_format(samples.type, 4, {},
                                inks_->alpha == Alpha::none ? Alpha::none : Alpha::straight);
    }
}

void TiffColor::read_palette(const TiffFile& file) {
    const std::uint16_t* red = nullptr;
    const std::uint16_t* green = nullptr;
    const std::uint16_t* blue = nullptr;
    if (TIFFGetField(file.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0) {
        throw std::runtime_error("its palette is missing");
    }
    for (std::uint32_t index = 0; index <= max_of_bits(samples_.bits); ++index) {
        palette_.push_back({red[index], green[index], blue[index]});
    }
    const std::optional<int> divisor = palette_divisor(palette_);
    bool is_grey = divisor && tiff_profile_of(file).empty();
    for (auto& color : palette_) {
        is_grey = is_grey && color[0] == color[1] && color[1] == color[2];
        for (std::uint16_t& value : color) {
            value /= divisor.value_or(1);
        }
    }
    format_.type = divisor ? SampleType::u8 : SampleType::u16;
    format_.channels += is_grey ? 0 : 2;
}

void TiffColor::expand_palette(std::span<std::byte> pixels) const {
    const auto stored = [&](std::size_t i) -> std::uint32_t {
        return samples_.type == SampleType::u8 ? load_sample<std::uint8_t>(indices_.data(), i)
                                               : load_sample<std::uint16_t>(indices_.data(), i);
    };
    const int colors = format_.channels <= 2 ? 1 : 3;
    with_unsigned_type(sample_size(format_.type), [&]<class Sample>(Sample) {
        std::size_t to = 0;
        for (std::size_t x = 0; x < samples_.width; ++x) {
            const auto& color = palette_[stored(x * samples_.per_pixel)];
            for (int channel = 0; channel < colors; ++channel) {
                store_sample(pixels.data(), to++, static_cast<Sample>(color[channel]));
            }
            if (samples_.per_pixel == 2) {
                const std::uint32_t extra =
                    stored(2 * x + 1) * max_of_type(format_.type) / max_of_bits(samples_.bits);
                store_sample(pixels.data(), to++, static_cast<Sample>(extra));
            }
        }
    });
}

void TiffColor::read(TiffRows& rows, const ImageView& pixels) {
    if (inks_) {
        read_inks_and_alpha(rows, pixels);
        return;
    }
    const std::span<std::byte> bytes = bytes_of_rows(pixels);
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        const std::size_t pitch = bytes.size() / pixels.height;
        read_row(rows, bytes.subspan(y * pitch, pitch));
    }
}

void TiffColor::read_inks_and_alpha(TiffRows& rows, const ImageView& pixels) const {
    const PixelFormat stored{.type = samples_.type, .channels = 5, .encoding = inks_};
    const PixelBuffer buffer(pixels.width, pixels.height, stored);
    for (std::int64_t y = 0; y < pixels.height; ++y) {
        rows.read(&buffer.bytes()[y * row_bytes(pixels.width, stored)]);
    }
    vips::VImage image =
        libvips::borrowed_image({pixels.width, pixels.height, stored}, buffer.view().data);
    if (inks_->alpha == Alpha::premultiplied) {
        const double opaque = max_of_type(stored.type);
        image = image.unpremultiply(vips::VImage::option()->set("max_alpha", opaque))
                    .rint()
                    .cast(image.format());
    }
    const vips::VImage rgb = image.icc_transform(
        "srgb", vips::VImage::option()->set("embedded", true)->set("depth", samples_.bits));
    libvips::reader(rgb, {pixels.width, pixels.height, format_})->read_rows(pixels);
}

void TiffColor::read_row(TiffRows& rows, std::span<std::byte> pixels) {
    if (!palette_.empty()) {
        indices_.resize(sample_size(samples_.type) * samples_.width * samples_.per_pixel);
        rows.read(indices_.data());
        expand_palette(pixels);
        return;
    }
    rows.read(pixels.data());
    if (bits_) {
        rescale_samples(pixels, format_.type, max_of_bits(*bits_), max_of_type(format_.type));
    }
    // Other types are measurements, for which MINISWHITE only says how to display them.
    if (samples_.photometric == PHOTOMETRIC_MINISWHITE && stands_for_fraction(format_.type)) {
        invert_grey(pixels, format_);
    } else if (is_tiff_lab(samples_)) {
        decode_tiff_lab(pixels, format_, samples_.photometric == PHOTOMETRIC_ICCLAB);
    } else if (samples_.photometric == PHOTOMETRIC_LOGLUV) {
        xyz_to_linear_srgb(pixels);
    }
}

}  // namespace polyglaze::cli
