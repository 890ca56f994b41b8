#include <jxl/encode.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "formats/jxl/jxl.hpp"

// libjxl's enumerations use CICP's numbers, except for Display P3: libjxl gives the white point
// separately from the primaries.

namespace polyglaze::cli {
namespace {

constexpr int cicp_display_p3 = 12;

/// The curves that are identified by their CICP code. A curve that is neither a power nor sRGB's
/// cannot be described in any other way.
constexpr std::array jxl_coded_curves{JXL_TRANSFER_FUNCTION_709, JXL_TRANSFER_FUNCTION_LINEAR,
                                      JXL_TRANSFER_FUNCTION_SRGB, JXL_TRANSFER_FUNCTION_PQ,
                                      JXL_TRANSFER_FUNCTION_HLG};

bool is_jxl_coded_curve(int transfer) {
    return std::ranges::count(jxl_coded_curves, transfer) != 0;
}

std::optional<int> cicp_primaries_of(const JxlColorEncoding& encoding) {
    if (encoding.color_space == JXL_COLOR_SPACE_GRAY) {
        return JXL_PRIMARIES_SRGB;
    }
    if (encoding.white_point != JXL_WHITE_POINT_D65 || encoding.primaries == JXL_PRIMARIES_CUSTOM) {
        return std::nullopt;
    }
    return encoding.primaries == JXL_PRIMARIES_P3 ? cicp_display_p3 : int{encoding.primaries};
}

/// The curve's exponent, or nullopt for sRGB's curve.
std::optional<double> gamma_of(const JxlColorEncoding& encoding) {
    switch (encoding.transfer_function) {
        case JXL_TRANSFER_FUNCTION_SRGB: return std::nullopt;
        case JXL_TRANSFER_FUNCTION_LINEAR: return 1;
        case JXL_TRANSFER_FUNCTION_DCI: return 2.6;
        case JXL_TRANSFER_FUNCTION_GAMMA: return 1 / encoding.gamma;
        default: throw std::runtime_error("no known color space has its curve and primaries");
    }
}

void set_jxl_primaries(JxlColorEncoding& encoding, const Chromaticities& xy) {
    encoding.white_point = JXL_WHITE_POINT_CUSTOM;
    encoding.primaries = JXL_PRIMARIES_CUSTOM;
    std::ranges::copy(xy.white, encoding.white_point_xy);
    std::ranges::copy(xy.red, encoding.primaries_red_xy);
    std::ranges::copy(xy.green, encoding.primaries_green_xy);
    std::ranges::copy(xy.blue, encoding.primaries_blue_xy);
}

JxlColorEncoding jxl_srgb(bool is_grey) {
    JxlColorEncoding encoding;
    JxlColorEncodingSetToSRGB(&encoding, is_grey ? JXL_TRUE : JXL_FALSE);
    return encoding;
}

}  // namespace

ColorSpace space_of_jxl_encoding(const JxlColorEncoding& encoding) {
    const std::optional<int> primaries = cicp_primaries_of(encoding);
    if (primaries && is_jxl_coded_curve(encoding.transfer_function)) {
        return ColorSpace::from_cicp({*primaries, encoding.transfer_function});
    }
    if (encoding.color_space == JXL_COLOR_SPACE_GRAY) {
        return ColorSpace::from_chromaticities({}, gamma_of(encoding));
    }
    const Chromaticities xy{.red = std::to_array(encoding.primaries_red_xy),
                            .green = std::to_array(encoding.primaries_green_xy),
                            .blue = std::to_array(encoding.primaries_blue_xy),
                            .white = std::to_array(encoding.white_point_xy)};
    return ColorSpace::from_chromaticities(xy, gamma_of(encoding));
}

std::optional<JxlColorEncoding> jxl_encoding_of(const ColorSpace& space, bool is_grey) {
    const std::optional<Cicp> codes = space.cicp();
    if (!codes || !is_jxl_coded_curve(codes->transfer)) {
        return std::nullopt;
    }
    JxlColorEncoding encoding = jxl_srgb(is_grey);
    encoding.transfer_function = static_cast<JxlTransferFunction>(codes->transfer);
    switch (is_grey ? JXL_PRIMARIES_SRGB : codes->primaries) {
        case JXL_PRIMARIES_SRGB: break;
        case JXL_PRIMARIES_2100: encoding.primaries = JXL_PRIMARIES_2100; break;
        case cicp_display_p3: encoding.primaries = JXL_PRIMARIES_P3; break;
        default: return std::nullopt;
    }
    return encoding;
}

JxlColorEncoding jxl_encoding_near(const ColorSpace& space, bool is_grey) {
    if (const std::optional<JxlColorEncoding> exact = jxl_encoding_of(space, is_grey)) {
        return *exact;
    }
    JxlColorEncoding encoding = jxl_srgb(is_grey);
    if (const std::optional<double> gamma = space.gamma(); gamma >= 1) {
        encoding.transfer_function = JXL_TRANSFER_FUNCTION_GAMMA;
        encoding.gamma = 1 / *gamma;
    }
    if (is_grey || space.is_srgb()) {
        return encoding;
    }
    if (const std::optional<Chromaticities> xy = space.chromaticities()) {
        set_jxl_primaries(encoding, *xy);
    } else {
        encoding.primaries = JXL_PRIMARIES_2100;
    }
    return encoding;
}

}  // namespace polyglaze::cli
