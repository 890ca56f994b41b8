#include <algorithm>
#include <cmath>
#include <functional>

#include "base/fail.hpp"
#include "image/pixels/color/icc.hpp"
#include "image/pixels/color/icc_pipeline.hpp"
#include "image/pixels/color/lcms.hpp"

namespace polyglaze::color {
namespace {

using Curves = std::array<const cmsToneCurve*, 3>;
using SampledCurves = std::function<double(std::size_t channel, double value)>;

[[noreturn]] void refuse_damaged() {
    base::fail(ErrorCode::invalid_argument, "the ICC profile is damaged, or is none");
}

template <class Tag>
const Tag* required_tag(cmsHPROFILE profile, cmsTagSignature signature) {
    const void* const tag = cmsReadTag(profile, signature);
    if (tag == nullptr) {
        refuse_damaged();
    }
    return static_cast<const Tag*>(tag);
}

/// A parametric curve's parameters. This is a template so that it can detect which of two functions
/// this version of LittleCMS has.
template <class ToneCurve>
const double* parameters_of(const ToneCurve* curve) {
    if constexpr (requires { cmsGetToneCurveParams(curve); }) {
        return cmsGetToneCurveParams(curve);
    } else {
        return std::begin(cmsGetToneCurveSegment(0, curve)->Params);
    }
}

/// The curve's formula, or nullopt for a curve that is a list of samples.
std::optional<PowerCurve> as_power_curve(const cmsToneCurve* curve) {
    const int type = cmsGetToneCurveParametricType(curve);
    if (type < 1 || type > 5) {
        return std::nullopt;
    }
    const double* const p = parameters_of(curve);
    if (p[0] <= 0 || (type > 1 && p[1] <= 0)) {
        refuse_damaged();
    }
    switch (type) {
        case 1: return PowerCurve{p[0]};
        case 2: return PowerCurve{p[0], p[1], p[2]};
        case 3: return PowerCurve{.g = p[0], .a = p[1], .b = p[2], .e = p[3]};
        case 4: return PowerCurve{p[0], p[1], p[2], p[3], p[4]};
        default: return PowerCurve{p[0], p[1], p[2], p[3], p[4], p[5], p[6]};
    }
}

/// Whether all channels match a formula, to within a quarter of an 8-bit level.
bool follow(const SampledCurves& curves, const PowerCurve& formula) {
    const PowerCurve back = formula.inverse();
    for (std::size_t channel = 0; channel < 3; ++channel) {
        for (int level = 0; level < 256; ++level) {
            if (std::abs(255 * back(curves(channel, level / 255.0)) - level) > 0.25) {
                return false;
            }
        }
    }
    return true;
}

/// The value from 0 to 1 at which a monotone curve gives `light`, by bisection.
double solve(const SampledCurves& curves, std::size_t channel, double light) {
    const bool rises = curves(channel, 1) >= curves(channel, 0);
    double low = 0;
    double high = 1;
    for (int halvings = 0; halvings < 18; ++halvings) {
        const double middle = (low + high) / 2;
        ((curves(channel, middle) < light) == rises ? low : high) = middle;
    }
    return (low + high) / 2;
}

/// The transfer for sampled curves. Most sRGB profiles store samples of the sRGB curve; those, and
/// linear curves, become formulas instead of tables.
Transfer sampled_transfer(const SampledCurves& curves) {
    for (const PowerCurve& formula : {srgb_curve, PowerCurve{}}) {
        if (follow(curves, formula)) {
            return transfer_of(formula);
        }
    }
    const auto back = [&](std::size_t channel, double light) {
        return solve(curves, channel, light);
    };
    const auto table = std::make_shared<Table>();
    return {{tabulate_curves(table, 3, curves)}, {tabulate_curves(table, 3, back)}};
}

Transfer transfer_of_curves(const Curves& curves) {
    const auto red = as_power_curve(curves[0]);
    const auto green = as_power_curve(curves[1]);
    const auto blue = as_power_curve(curves[2]);
    if (!red || !green || !blue) {
        return sampled_transfer([&](std::size_t channel, double value) {
            return cmsEvalToneCurveFloat(curves.at(channel), static_cast<float>(value));
        });
    }
    if (red == green && red == blue) {
        return transfer_of(*red);
    }
    return {{power_curves({*red, *green, *blue})},
            {power_curves({red->inverse(), green->inverse(), blue->inverse()})}};
}

Vector colorant(cmsHPROFILE profile, cmsTagSignature signature) {
    const auto* xyz = required_tag<cmsCIEXYZ>(profile, signature);
    return {xyz->X, xyz->Y, xyz->Z};
}

Space read_matrix_profile(cmsHPROFILE profile) {
    Matrix to_srgb =
        xyz_to_srgb(d50) * Matrix::from_columns(colorant(profile, cmsSigRedColorantTag),
                                                colorant(profile, cmsSigGreenColorantTag),
                                                colorant(profile, cmsSigBlueColorantTag));
    // Make white map exactly to white. The colorants are rounded, which would tint it slightly.
    const Matrix white = Matrix::diagonal(to_srgb * Vector{1, 1, 1});
    if (is_near(white, {}, 2e-3)) {
        to_srgb = inverse(white) * to_srgb;
    }
    const Curves curves{required_tag<cmsToneCurve>(profile, cmsSigRedTRCTag),
                        required_tag<cmsToneCurve>(profile, cmsSigGreenTRCTag),
                        required_tag<cmsToneCurve>(profile, cmsSigBlueTRCTag)};
    return matrix_space(transfer_of_curves(curves), to_srgb);
}

bool has_tables(cmsHPROFILE profile) {
    constexpr std::array tables{cmsSigAToB0Tag, cmsSigAToB1Tag, cmsSigDToB1Tag};
    return std::ranges::any_of(tables,
                               [&](cmsTagSignature tag) { return cmsIsTag(profile, tag) != 0; });
}

/// Reduces a grey profile, however it is built, to one curve of luminance.
Transfer grey_transfer(cmsHPROFILE profile) {
    if (!has_tables(profile) && cmsGetPCS(profile) == cmsSigXYZData) {
        const auto* curve = required_tag<cmsToneCurve>(profile, cmsSigGrayTRCTag);
        return transfer_of_curves({curve, curve, curve});
    }
    cmsContext context = cmsGetProfileContextID(profile);
    const lcms::Profile xyz(cmsCreateXYZProfileTHR(context));
    const lcms::ColorTransform to_xyz(cmsCreateTransformTHR(
        context, profile, TYPE_GRAY_DBL, xyz.get(), TYPE_XYZ_DBL, INTENT_RELATIVE_COLORIMETRIC, 0));
    if (!to_xyz) {
        refuse_damaged();
    }
    return sampled_transfer([&](std::size_t /*channel*/, double value) {
        cmsCIEXYZ light{};
        cmsDoTransform(to_xyz.get(), &value, &light, 1);
        return light.Y;
    });
}

Space read_grey_profile(cmsHPROFILE profile) {
    Space space = matrix_space(grey_transfer(profile), {});
    space.model = ColorModel::grey;
    // ICC profiles define luminance under D50.
    const Vector weights = inverse(xyz_to_srgb(d50)).rows[1];
    space.from_linear->insert(space.from_linear->begin(), affine({{weights, weights, weights}}));
    return space;
}

Space read_table_profile(std::string_view bytes, ColorModel model) {
    std::optional<Transform> to_linear = pipeline_of(bytes, Direction::to_linear);
    if (!to_linear) {
        refuse_damaged();
    }
    return {model, std::move(*to_linear), pipeline_of(bytes, Direction::from_linear)};
}

Space read_rgb_profile(cmsHPROFILE profile, std::string_view bytes) {
    // For HDR, use the cicp tag. Such a profile's tables are only a fallback for programs that do
    // not know the tag.
    if (const auto* signal = static_cast<cmsVideoSignalType*>(cmsReadTag(profile, cmsSigcicpTag))) {
        if (const Cicp codes{signal->ColourPrimaries, signal->TransferCharacteristics};
            is_hdr(codes)) {
            return cicp_space(codes);
        }
    }
    return has_tables(profile) ? read_table_profile(bytes, ColorModel::rgb)
                               : read_matrix_profile(profile);
}

Space read_any_profile(cmsHPROFILE profile, std::string_view bytes) {
    switch (cmsGetColorSpace(profile)) {
        case cmsSigRgbData: return read_rgb_profile(profile, bytes);
        case cmsSigGrayData: return read_grey_profile(profile);
        case cmsSigCmykData: return read_table_profile(bytes, ColorModel::cmyk);
        case cmsSigLabData: return lab_space(d50);
        default:
            base::fail(ErrorCode::unsupported,
                       "the ICC profile is for neither RGB, grey, CMYK nor Lab");
    }
}

}  // namespace

Space read_profile(std::string_view bytes) {
    // A private context keeps the application's LittleCMS plug-ins and error handler from affecting
    // us.
    const lcms::Context context(cmsCreateContext(nullptr, nullptr));
    const lcms::Profile profile(
        bytes.empty() ? nullptr
                      : cmsOpenProfileFromMemTHR(context.get(), bytes.data(), bytes.size()));
    if (!profile) {
        refuse_damaged();
    }
    const cmsProfileClassSignature kind = cmsGetDeviceClass(profile.get());
    if (kind == cmsSigLinkClass || kind == cmsSigNamedColorClass) {
        base::fail(ErrorCode::unsupported,
                   "the ICC profile is a device link or a list of colors, not a color space");
    }
    Space space = read_any_profile(profile.get(), bytes);
    space.icc = bytes;
    return space;
}

}  // namespace polyglaze::color
