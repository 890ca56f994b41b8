#pragma once

#include <optional>
#include <string>

#include "base/digest.hpp"
#include "image/pixels/color/transform.hpp"
#include "polyglaze/pixels.hpp"

// Color spaces. Each is a pair of transforms between its stored values and the working space, which
// is linear light with sRGB's primaries.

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
    std::optional<Transform> from_linear;  ///< Empty if a profile can only be converted from.

    // Standard descriptions of the space, where it has them, for tagging files.
    std::optional<Cicp> cicp;
    std::optional<Chromaticities> chromaticities;
    std::optional<PowerCurve> curve;
    std::string icc;  ///< The profile that it was made from.
};

/// Wraps a space in a handle. `description` is its identity, so it must differ between any two
/// spaces.
ColorSpace share(Space space, std::string_view description);

const Space& space_in(const ColorSpace& handle);
const base::Digest& identity_of(const ColorSpace& handle);

/// See `ColorSpace::icc`.
std::string_view profile_of(const ColorSpace& handle, int channels);

/// A transfer function: the transforms between stored values and linear light of the same
/// primaries.
struct Transfer {
    Transform decode;
    Transform encode;
    std::optional<int> code = std::nullopt;  ///< Its code point in H.273.
    std::optional<PowerCurve> curve = std::nullopt;
};

/// A curve that matches sRGB's, or is linear, within the rounding of a file's tags is replaced by
/// the exact one.
Transfer transfer_of(const PowerCurve& curve);

/// Raises `unsupported` for a code that has no transfer function here.
Transfer transfer_of_code(int code);

/// A space of a transfer function and a matrix. `to_srgb` converts its linear light to linear sRGB.
/// Primaries that match a standard's within the rounding of a file's tags are replaced by the exact
/// ones.
Space matrix_space(const Transfer& transfer, Matrix to_srgb);

Space cicp_space(const Cicp& codes);

/// CIE L*a*b* and XYZ, under a white point.
Space lab_space(const Vector& white);
Space xyz_space(const Vector& white);

inline bool is_hdr(const Cicp& codes) {
    return codes.transfer == pq_code || codes.transfer == hlg_code;
}

/// The color space of an encoding, which must not be plain data.
ColorSpace space_of(const Encoding& encoding);

/// The transform from one encoding to another, which also converts to grey if `to_grey`. If either
/// is plain data, only the kind of alpha is converted.
Transform conversion(const Encoding& from, const Encoding& to, bool to_grey = false);

}  // namespace polyglaze::color
