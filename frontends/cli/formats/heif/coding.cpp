#include "formats/heif/coding.hpp"

#include <stdexcept>

#include "formats/common/embedded_profile.hpp"
#include "formats/common/encoding.hpp"

namespace polyglaze::cli {
namespace {

/// Most players take 10 bits, and fewer take 12.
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
    // Several bands with no tags would be read as sRGB.
    const bool needs_no_curve = is_measurement(format) && format.channels > 1;
    const ColorSpace space = needs_no_curve ? ColorSpace::of(Curve::linear) : space_to_tag(format);
    return prefers_cicp(space) ? *space.cicp() : Cicp{cicp_unspecified, cicp_unspecified};
}

/// Only the identity loses nothing. Grey cannot have it, but any matrix leaves grey as it is.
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
