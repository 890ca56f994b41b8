#pragma once

#include <optional>
#include <string>

#include "base/digest.hpp"
#include "image/pixels/color/transform.hpp"
#include "polyglaze/pixels.hpp"

// Color spaces, each as its two ways between stored values and the working space: linear light
// with sRGB's primaries.

namespace polyglaze::color {

// Code points of H.273.
inline constexpr int unspecified_code = 2;
inline constexpr int linear_code = 8;
inline constexpr int srgb_code = 13;
inline constexpr int pq_code = 16;
inline constexpr int hlg_code = 18;

/// What a `ColorSpace` refers to.
struct Space {
    ColorModel model = ColorModel::rgb;
    Transform to_linear;
    std::optional<Transform> from_linear;  ///< A profile may describe only the way there.

    // What is known of it, for the tags of files.
    std::optional<Cicp> cicp;
    std::optional<Chromaticities> chromaticities;
    std::optional<PowerCurve> curve;
    std::string icc;  ///< The profile that it was made from.
};

/// `description` differs between any two spaces.
ColorSpace share(Space space, std::string_view description);

const Space& space_in(const ColorSpace& handle);
const base::Digest& identity_of(const ColorSpace& handle);

/// See `ColorSpace::icc`.
std::string_view profile_of(const ColorSpace& handle, int channels);

/// The way between stored values and light of the same primaries.
struct Transfer {
    Transform decode;
    Transform encode;
    std::optional<int> code = std::nullopt;  ///< H.273's.
    std::optional<PowerCurve> curve = std::nullopt;
};

/// A curve that is sRGB's, or linear, within the rounding of a file's tags becomes exactly that.
Transfer transfer_of(const PowerCurve& curve);

/// Raises `unsupported` for a code that has no transfer function here.
Transfer transfer_of_code(int code);

/// `to_srgb` takes its linear light to that of sRGB. Primaries that are a standard's within the
/// rounding of a file's tags become exactly those.
Space matrix_space(const Transfer& transfer, Matrix to_srgb);

Space cicp_space(const Cicp& codes);

/// CIE L*a*b* and XYZ, under a white.
Space lab_space(const Vector& white);
Space xyz_space(const Vector& white);

inline bool is_hdr(const Cicp& codes) {
    return codes.transfer == pq_code || codes.transfer == hlg_code;
}

/// The encoding must not be plain data.
ColorSpace space_of(const Encoding& encoding);

/// From one encoding to another, perhaps by way of grey. Plain data changes only its kind of alpha.
Transform conversion(const Encoding& from, const Encoding& to, bool to_grey = false);

}  // namespace polyglaze::color
