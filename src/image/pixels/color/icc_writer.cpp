#include <fmt/format.h>

#include "base/fail.hpp"
#include "image/pixels/color/icc.hpp"
#include "image/pixels/color/lcms.hpp"

namespace polyglaze::color {
namespace {

cmsCIExyY as_xyy(const std::array<double, 2>& xy) {
    return {xy[0], xy[1], 1};
}

lcms::ToneCurve tone_curve_of(cmsContext context, const PowerCurve& curve) {
    const auto& [g, a, b, c, d, e, f] = curve;
    const std::array parameters{g, a, b, c, d, e, f};
    const int type = curve == PowerCurve{g} ? 1 : 4;
    return lcms::ToneCurve(cmsBuildParametricToneCurve(context, type, parameters.data()));
}

lcms::Profile make_profile(cmsContext context, const Space& space, bool is_grey) {
    if (space.model == ColorModel::lab) {
        return lcms::Profile(cmsCreateLab4ProfileTHR(context, nullptr));
    }
    const lcms::ToneCurve curve = tone_curve_of(context, *space.curve);
    if (is_grey) {
        return lcms::Profile(cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve.get()));
    }
    const auto& [red, green, blue, white] = *space.chromaticities;
    const cmsCIExyY white_point = as_xyy(white);
    const cmsCIExyYTRIPLE primaries{as_xyy(red), as_xyy(green), as_xyy(blue)};
    const std::array curves{curve.get(), curve.get(), curve.get()};
    return lcms::Profile(cmsCreateRGBProfileTHR(context, &white_point, &primaries, curves.data()));
}

/// The name that other programs show.
std::string title_of(const Space& space, bool is_grey) {
    if (space.model == ColorModel::lab) {
        return "Lab";
    }
    if (*space.curve == srgb_curve && is_grey) {
        return "Grey with the sRGB curve";
    }
    if (space.cicp == Cicp{}) {
        return "sRGB";
    }
    if (space.cicp == Cicp{12, srgb_code}) {
        return "Display P3";
    }
    return fmt::format("{} with a gamma of {:.3g}", is_grey ? "Grey" : "RGB", space.curve->g);
}

}  // namespace

std::string write_profile(const Space& space, bool is_grey) {
    if (!space.curve && space.model != ColorModel::lab) {
        return {};
    }
    const lcms::Context context(cmsCreateContext(nullptr, nullptr));
    const lcms::Profile profile = make_profile(context.get(), space, is_grey);
    if (!profile) {
        base::fail(ErrorCode::unsupported, "no ICC profile can describe the color space");
    }
    const lcms::Text title(cmsMLUalloc(context.get(), 1));
    cmsMLUsetASCII(title.get(), "en", "US", title_of(space, is_grey).c_str());
    cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, title.get());

    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile.get(), nullptr, &size);
    std::string bytes(size, '\0');
    cmsSaveProfileToMem(profile.get(), bytes.data(), &size);

    // LittleCMS writes the current time into the header, and has no call to set it. The same image
    // should give the same file, so overwrite the time with the start of the year 2000.
    constexpr std::size_t date_offset = 24;
    constexpr std::array<char, 12> date{0x07, static_cast<char>(0xd0), 0, 1, 0, 1};
    return bytes.replace(date_offset, date.size(), date.data(), date.size());
}

}  // namespace polyglaze::color
