#pragma once

#include <string_view>

#include "formats/codec.hpp"

// The color tags and the coding parameters that AVIF and HEIF have in common.

namespace polyglaze::cli {

/// The code point for primaries or a curve that a file does not state.
inline constexpr int cicp_unspecified = 2;

/// Like `embedded_profile`, for a file that may have CICP code points too. The profile takes
/// precedence unless the code points say HDR, which a profile cannot express.
ColorSpace embedded_profile_or_cicp(std::string_view profile, Cicp codes, ColorModel model,
                                    const DecoderOptions& options);

/// The parameters with which a page is encoded.
struct HeifCoding {
    HeifCoding(const Page& page, const EncoderOptions& options);

    bool is_lossless;
    int quality;
    bool has_half_chroma;
    int bits;

    // The page is tagged with a profile, or else with code points.
    std::string_view profile;
    Cicp codes;
    int matrix;  ///< The CICP code for the matrix coefficients.
};

}  // namespace polyglaze::cli
