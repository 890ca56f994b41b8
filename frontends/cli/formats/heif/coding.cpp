#include "formats/heif/coding.hpp"

#include <stdexcept>

#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"

namespace polyglaze::cli {
namespace {

/// The depth to encode with. 10 bits is the default above 8, since fewer players support 12.
int coded_bits(const Page& page, bool is_lossless) {
    if (page.format.type == SampleType::u8) {
        return 8;
    }
    const int bits = page.bits.value_or(16);
    if (bits > 12 && is_lossless) {
        throw std::runtime_error("it cannot hold 16 bits without loss; give --depth 12, 10 or 8");
    }
    return bits == 11 || bits == 12 ? 12 : 10;
}

bool prefers_cicp(const ColorSpace& space) {
    return space && space.cicp() && (space.is_hdr() || !space.is_from_icc());
}

Cicp cicp_to_tag(const PixelFormat& format) {
    // Tag plain data of several bands as linear, since it would be read as sRGB without tags.
    const bool needs_no_curve = is_measurement(format) && format.channels > 1;
    const ColorSpace space = needs_no_curve ? ColorSpace::of(Curve::linear) : space_to_tag(format);
    return prefers_cicp(space) ? *space.cicp() : Cicp{cicp_unspecified, cicp_unspecified};
}

/// The CICP matrix coefficients to encode with. Only the identity matrix is lossless. A grey image
/// cannot have that matrix, but any matrix leaves grey unchanged.
int coded_matrix(const Page& page, const Cicp& codes, bool is_lossless) {
    constexpr int identity = 0;
    constexpr int bt601 = 6;
    constexpr int bt2020 = 9;
    if (is_lossless && page.format.channels > 2) {
        return identity;
    }
    return codes.primaries == bt2020 ? bt2020 : bt601;
}

}  // namespace

ColorSpace embedded_profile_or_cicp(std::string_view profile, Cicp codes, ColorModel model,
                                    const DecoderOptions& options) {
    // Some writers leave 0, which is reserved.
    for (int* const code : {&codes.primaries, &codes.transfer}) {
        *code = *code == 0 ? cicp_unspecified : *code;
    }
    constexpr int pq = 16;
    constexpr int hlg = 18;
    if (codes.transfer != pq && codes.transfer != hlg) {
        ColorSpace space = embedded_profile(profile, model, options);
        if (space || codes == Cicp{cicp_unspecified, cicp_unspecified}) {
            return space;
        }
    }
    return tagged_space(options, [&] { return ColorSpace::from_cicp(codes); });
}

HeifCoding::HeifCoding(const Page& page, const EncoderOptions& options)
    : is_lossless(is_written_losslessly(page, options)),
      quality(is_lossless ? 100 : quality_of(options)),
      has_half_chroma(!is_lossless && halves_chroma(options)),
      bits(coded_bits(page, is_lossless)),
      profile(prefers_cicp(space_to_tag(page.format)) ? "" : profile_to_embed(page.format)),
      codes(cicp_to_tag(page.format)),
      matrix(coded_matrix(page, codes, is_lossless)) {}

}  // namespace polyglaze::cli
