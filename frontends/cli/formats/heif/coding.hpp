#pragma once

#include <string_view>

#include "formats/codec.hpp"

// The color tags and the coding parameters that AVIF and HEIF have in common.

namespace polyglaze::cli {

/// The code point for primaries or a curve that a file does not state.
inline constexpr int cicp_unspecified = 2;

/// Like `embedded_profile`, for a file that may have code points too. The profile takes precedence,
/// unless they say HDR, which it cannot.
ColorSpace embedded_profile_or_cicp(std::string_view profile, Cicp codes, ColorModel model,
                                    const DecoderOptions& options);

/// How a page is to be coded.
struct HeifCoding {
    HeifCoding(const Page& page, const EncoderOptions& options);

    bool is_lossless;
    int quality;
    bool has_half_chroma;
    int bits;

    // It is tagged with a profile, or else with code points.
    std::string_view profile;
    Cicp codes;
    int matrix;  ///< As CICP counts it.
};

}  // namespace polyglaze::cli
