#include "polyglaze/color_space.hpp"

#include <cmath>

#include "base/archive.hpp"
#include "base/fail.hpp"
#include "image/pixels/color/icc.hpp"
#include "image/pixels/color/space.hpp"

namespace polyglaze {

ColorSpace ColorSpace::of(Curve curve, Primaries primaries) {
    return color::space_of({curve, primaries});
}

ColorSpace ColorSpace::from_icc(std::span<const std::byte> profile) {
    const std::string_view bytes(reinterpret_cast<const char*>(profile.data()), profile.size());
    return color::share(color::read_profile(bytes), bytes);
}

ColorSpace ColorSpace::from_cicp(const Cicp& codes) {
    const color::Space space = color::cicp_space(codes);
    return color::share(space, base::pack(space.cicp->primaries, space.cicp->transfer));
}

ColorSpace ColorSpace::from_chromaticities(const Chromaticities& chromaticities,
                                           std::optional<double> gamma) {
    if (gamma && (std::isnan(*gamma) || *gamma < 0.01 || *gamma > 100)) {
        base::fail(ErrorCode::invalid_argument, "a gamma is from 0.01 to 100, not {}", *gamma);
    }
    const color::PowerCurve curve = gamma ? color::PowerCurve{*gamma} : color::srgb_curve;
    color::Space space =
        color::matrix_space(color::transfer_of(curve), color::rgb_to_srgb(chromaticities));
    if (space.cicp) {
        return from_cicp(*space.cicp);
    }
    space.chromaticities = chromaticities;
    const auto& [red, green, blue, white] = chromaticities;
    return color::share(space, base::pack(red, green, blue, white, gamma.value_or(0)));
}

ColorSpace ColorSpace::lab() {
    return color::share(color::lab_space(color::d50), "Lab D50");
}

ColorModel ColorSpace::model() const {
    return color::space_in(*this).model;
}

bool ColorSpace::is_hdr() const {
    return cicp() && color::is_hdr(*cicp());
}

bool ColorSpace::is_srgb() const {
    return cicp() == Cicp{};
}

bool ColorSpace::is_writable() const {
    return color::space_in(*this).from_linear.has_value();
}

bool ColorSpace::is_from_icc() const {
    return !color::space_in(*this).icc.empty();
}

std::span<const std::byte> ColorSpace::icc(int channels) const {
    return std::as_bytes(std::span(color::profile_of(*this, channels)));
}

std::optional<Cicp> ColorSpace::cicp() const {
    return color::space_in(*this).cicp;
}

std::optional<Chromaticities> ColorSpace::chromaticities() const {
    return color::space_in(*this).chromaticities;
}

std::optional<double> ColorSpace::gamma() const {
    const std::optional<color::PowerCurve>& curve = color::space_in(*this).curve;
    if (curve && *curve == color::PowerCurve{curve->g}) {
        return curve->g;
    }
    return std::nullopt;
}

bool ColorSpace::equals(const ColorSpace& other) const {
    return color::identity_of(*this) == color::identity_of(other);
}

}  // namespace polyglaze
