#include "image/pixels/color/space.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "image/pixels/color/icc.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::color {
namespace {

using Kind = Operation::Kind;

struct SharedSpace final : ColorSpace::Shared {
    Space space;
    base::Digest identity{};

    // Generated profiles, made on first use. The key says whether the profile is for grey.
    mutable os::ForkSafeMutex mutex;
    mutable std::map<bool, std::string> profiles;
};

const SharedSpace& shared_in(const ColorSpace& handle) {
    if (!handle) {
        base::fail(ErrorCode::invalid_argument, "the color space is empty");
    }
    return static_cast<const SharedSpace&>(*handle.shared());
}

struct CodedPrimaries {
    int code;
    Chromaticities chromaticities;
};

/// Table 2 of H.273.
constexpr std::array<double, 2> illuminant_c{0.310, 0.316};
constexpr std::array<CodedPrimaries, 11> coded_primaries{{
    {1, {}},
    {4, {{0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}, illuminant_c}},
    {5, {{0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}}},
    {6, {{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}}},
    {7, {{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}}},
    {8, {{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, illuminant_c}},
    {9, {{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}}},
    {10, {{1, 0}, {0, 1}, {0, 0}, {1.0 / 3, 1.0 / 3}}},
    {11, {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351}}},
    {12, {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}},
    {22, {{0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}}},
}};

/// The inverse of a camera's curve. The parameters are as its standard gives them: alpha L^0.45 -
/// (alpha - 1) from beta up.
constexpr PowerCurve camera_curve(double alpha, double beta, double slope) {
    return {1 / 0.45, 1 / alpha, (alpha - 1) / alpha, 1 / slope, beta * slope};
}

bool is_near(const PowerCurve& one, const PowerCurve& other) {
    constexpr int samples = 256;
    for (int index = 0; index <= samples; ++index) {
        const double x = static_cast<double>(index) / samples;
        if (std::abs(one(x) - other(x)) > 2e-5 + 2e-4 * other(x)) {
            return false;
        }
    }
    return true;
}

Transfer coded(int code, const PowerCurve& curve) {
    Transfer transfer = transfer_of(curve);
    transfer.code = code;
    return transfer;
}

/// The spaces that an `Encoding` names with its two enumerations.
std::map<std::pair<Curve, Primaries>, ColorSpace> named_spaces() {
    constexpr std::array<std::pair<Curve, int>, 5> curves{{{Curve::srgb, srgb_code},
                                                           {Curve::linear, linear_code},
                                                           {Curve::bt709, 1},
                                                           {Curve::pq, pq_code},
                                                           {Curve::hlg, hlg_code}}};
    constexpr std::array<std::pair<Primaries, int>, 3> all_primaries{
        {{Primaries::srgb, 1}, {Primaries::display_p3, 12}, {Primaries::bt2020, 9}}};
    std::map<std::pair<Curve, Primaries>, ColorSpace> spaces;
    for (const auto& [curve, transfer_code] : curves) {
        for (const auto& [primaries, primaries_code] : all_primaries) {
            spaces[{curve, primaries}] = ColorSpace::from_cicp({primaries_code, transfer_code});
        }
    }
    return spaces;
}

Transform color_conversion(const Encoding& from, const Encoding& to, bool to_grey) {
    const ColorSpace source = space_of(from);
    const ColorSpace target = space_of(to);
    if (source == target && (!to_grey || target.model() == ColorModel::grey)) {
        return {};
    }
    if (!space_in(target).from_linear) {
        base::fail(ErrorCode::unsupported,
                   "the ICC profile only converts from its colors, so nothing can be stored in it");
    }
    Transform transform = space_in(source).to_linear;
    if (to_grey && target.model() != ColorModel::grey) {
        append(transform, {{Kind::luminance}});
    }
    append(transform, *space_in(target).from_linear);
    return transform;
}

}  // namespace

ColorSpace share(Space space, std::string_view description) {
    auto shared = std::make_unique<SharedSpace>();
    shared->identity = base::digest(description);
    shared->space = std::move(space);
    return ColorSpace(shared.release());
}

const Space& space_in(const ColorSpace& handle) {
    return shared_in(handle).space;
}

const base::Digest& identity_of(const ColorSpace& handle) {
    return shared_in(handle).identity;
}

std::string_view profile_of(const ColorSpace& handle, int channels) {
    const SharedSpace& shared = shared_in(handle);
    if (!shared.space.icc.empty()) {
        return shared.space.icc;
    }
    const bool is_grey = channels <= 2;
    const std::scoped_lock lock(shared.mutex);
    if (!shared.profiles.contains(is_grey)) {
        shared.profiles[is_grey] = write_profile(shared.space, is_grey);
    }
    return shared.profiles[is_grey];
}

Transfer transfer_of(const PowerCurve& curve) {
    if (is_near(curve, srgb_curve)) {
        return {{{Kind::srgb_to_linear}}, {{Kind::linear_to_srgb}}, srgb_code, srgb_curve};
    }
    if (is_near(curve, PowerCurve{})) {
        return {{}, {}, linear_code, PowerCurve{}};
    }
    const PowerCurve back = curve.inverse();
    return {.decode = {power_curves({curve, curve, curve})},
            .encode = {power_curves({back, back, back})},
            .curve = curve};
}

Transfer transfer_of_code(int code) {
    switch (code) {
        case 1:
        case 6:
        case 11:
        case 14:
        case 15: return coded(code, camera_curve(1.09929682680944, 0.018053968510807, 4.5));
        case 4: return coded(code, {2.2});
        case 5: return coded(code, {2.8});
        case 7: return coded(code, camera_curve(1.1115, 0.0228, 4));
        case linear_code: return transfer_of({});
        case unspecified_code:
        case srgb_code: return transfer_of(srgb_curve);
        case pq_code: return {{{Kind::pq_to_linear}}, {{Kind::linear_to_pq}}, code};
        case 17: return coded(code, {2.6, std::pow(52.37 / 48, 1 / 2.6)});
        case hlg_code: return {{{Kind::hlg_to_linear}}, {{Kind::linear_to_hlg}}, code};
        default:
            base::fail(ErrorCode::unsupported, "CICP's transfer function {} is not supported",
                       code);
    }
}

Space matrix_space(const Transfer& transfer, Matrix to_srgb) {
    // Profiles that are called sRGB differ by this much, which is a quarter of a level.
    constexpr double rounding = 1e-3;
    const auto* standard = std::ranges::find_if(coded_primaries, [&](const CodedPrimaries& known) {
        return is_near(to_srgb, rgb_to_srgb(known.chromaticities), rounding);
    });
    Space space{.to_linear = transfer.decode, .from_linear = Transform{}, .curve = transfer.curve};
    if (standard == coded_primaries.end()) {
        space.chromaticities = chromaticities_of(rgb_to_xyz({}) * to_srgb);
    } else {
        space.chromaticities = standard->chromaticities;
        to_srgb = rgb_to_srgb(standard->chromaticities);
        if (transfer.code) {
            space.cicp = {standard->code, *transfer.code};
        }
    }
    append(space.to_linear, {affine(to_srgb)});
    append(*space.from_linear, {affine(inverse(to_srgb))});
    append(*space.from_linear, transfer.encode);
    return space;
}

Space cicp_space(const Cicp& codes) {
    const int code = codes.primaries == unspecified_code ? 1 : codes.primaries;
    const auto* found = std::ranges::find(coded_primaries, code, &CodedPrimaries::code);
    if (found == coded_primaries.end()) {
        base::fail(ErrorCode::unsupported, "CICP's primaries {} are not supported", code);
    }
    Space space =
        matrix_space(transfer_of_code(codes.transfer), rgb_to_srgb(found->chromaticities));
    space.cicp->primaries = code;
    return space;
}

Space lab_space(const Vector& white) {
    const Matrix to_srgb = xyz_to_srgb(white) * Matrix::diagonal(white);
    return {ColorModel::lab,
            {{Kind::lab_to_xyz}, affine(to_srgb)},
            Transform{affine(inverse(to_srgb)), {Kind::xyz_to_lab}}};
}

Space xyz_space(const Vector& white) {
    const Matrix to_srgb = xyz_to_srgb(white);
    return {ColorModel::rgb, {affine(to_srgb)}, Transform{affine(inverse(to_srgb))}};
}

ColorSpace space_of(const Encoding& encoding) {
    if (encoding.space) {
        return encoding.space;
    }
    static base::Immortal<decltype(named_spaces())> named(named_spaces());
    const auto found = named->find({encoding.curve, encoding.primaries});
    if (found == named->end()) {
        base::fail(ErrorCode::invalid_argument, "that curve and those primaries are no colors");
    }
    return found->second;
}

Transform conversion(const Encoding& from, const Encoding& to, bool to_grey) {
    const bool is_data = from.curve == Curve::data || to.curve == Curve::data;
    Transform transform = is_data ? Transform{} : color_conversion(from, to, to_grey);
    const bool was_premultiplied = from.alpha == Alpha::premultiplied;
    const bool becomes_premultiplied = to.alpha == Alpha::premultiplied;
    if (transform.empty() && was_premultiplied == becomes_premultiplied) {
        return transform;
    }
    if (was_premultiplied) {
        transform.insert(transform.begin(), {Kind::unpremultiply});
    }
    if (becomes_premultiplied) {
        transform.push_back({Kind::premultiply});
    }
    return transform;
}

}  // namespace polyglaze::color
