#include "formats/common/embedded_profile.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <span>
#include <stdexcept>

#include "formats/codec_module.hpp"
#include "formats/common/stdio_file.hpp"

namespace polyglaze::cli {
namespace {

ColorSpace space_of_profile(std::string_view profile) {
    return ColorSpace::from_icc(std::as_bytes(std::span(profile)));
}

ColorSpace generic_cmyk() {
    static const ColorSpace space = space_of_profile(codec_module().generic_cmyk_profile());
    return space;
}

}  // namespace

PixelFormat tagged_format(SampleType type, int channels, const ColorSpace& space, Alpha alpha) {
    const Encoding encoding{
        .curve = space ? Curve::srgb : Curve::unspecified, .alpha = alpha, .space = space};
    return {.type = type, .channels = channels, .encoding = encoding};
}

ColorSpace tagged_space(const DecoderOptions& options,
                        const std::function<ColorSpace()>& interpret) {
    try {
        return interpret();
    } catch (const std::runtime_error& error) {
        if (options.ignores_damaged_tags) {
            return {};
        }
        throw std::runtime_error(fmt::format(
            "its color tags cannot be applied ({}); --raw reads its samples without them",
            error.what()));
    }
}

ColorSpace embedded_profile(std::string_view profile, ColorModel model,
                            const DecoderOptions& options) {
    if (!profile.empty()) {
        ColorSpace space = tagged_space(options, [&] { return space_of_profile(profile); });
        if (space && (space.model() == model ||
                      (space.model() == ColorModel::rgb && model == ColorModel::grey))) {
            return space;
        }
    }
    return model == ColorModel::cmyk ? generic_cmyk() : ColorSpace();
}

bool are_near(const Chromaticities& first, const Chromaticities& second) {
    const auto is_near = [](const std::array<double, 2>& a, const std::array<double, 2>& b) {
        return std::hypot(a[0] - b[0], a[1] - b[1]) < 0.001;
    };
    return is_near(first.red, second.red) && is_near(first.green, second.green) &&
           is_near(first.blue, second.blue) && is_near(first.white, second.white);
}

ColorModel grey_or_rgb(int channels) {
    return channels <= 2 ? ColorModel::grey : ColorModel::rgb;
}

ColorSpace space_to_tag(const PixelFormat& format) {
    return format.encoding ? format.encoding->space : ColorSpace();
}

bool can_embed_profile(const PixelFormat& format) {
    const ColorSpace space = space_to_tag(format);
    if (!space || space.is_hdr()) {
        return false;
    }
    // An RGB space that is not from a profile can generate a grey profile too.
    return space.model() == grey_or_rgb(format.channels) ||
           (space.model() == ColorModel::rgb && !space.is_from_icc());
}

bool can_embed_profile_or_cicp(const PixelFormat& format) {
    const ColorSpace space = space_to_tag(format);
    return can_embed_profile(format) || (space && space.is_hdr() && space.cicp());
}

bool can_tag_as_linear(const PixelFormat& format) {
    const ColorSpace space = space_to_tag(format);
    return space.gamma() == 1.0 && space.chromaticities().has_value();
}

std::string_view profile_to_embed(const PixelFormat& format) {
    const ColorSpace space = space_to_tag(format);
    if (!space || (space.is_srgb() && !space.is_from_icc())) {
        return {};
    }
    const std::span<const std::byte> profile = space.icc(format.channels);
    return byte_view(profile.data(), profile.size());
}

}  // namespace polyglaze::cli
