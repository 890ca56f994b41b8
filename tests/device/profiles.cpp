#include "profiles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>

namespace polyglaze::test {
namespace {

template <auto release>
struct Releaser {
    void operator()(auto* handle) const { release(handle); }
};
using OpenProfile = std::unique_ptr<void, Releaser<cmsCloseProfile>>;
using OpenTransform = std::unique_ptr<void, Releaser<cmsDeleteTransform>>;
using ToneCurve = std::unique_ptr<cmsToneCurve, Releaser<cmsFreeToneCurve>>;
using Pipeline = std::unique_ptr<cmsPipeline, Releaser<cmsPipelineFree>>;

constexpr cmsCIExyY d65{0.3127, 0.3290, 1};
constexpr cmsCIExyYTRIPLE p3_primaries{{0.680, 0.320, 1}, {0.265, 0.690, 1}, {0.150, 0.060, 1}};

Profile saved(std::string name, int channels, const OpenProfile& profile) {
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile.get(), nullptr, &size);
    std::vector<std::byte> bytes(size);
    cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
    return {std::move(name), channels, std::move(bytes)};
}

OpenProfile opened(const Profile& profile) {
    return OpenProfile(cmsOpenProfileFromMem(profile.bytes.data(), profile.bytes.size()));
}

Profile matrix_profile(std::string name, const cmsCIExyY& white, const cmsCIExyYTRIPLE& primaries,
                       std::array<cmsToneCurve*, 3> curves) {
    return saved(std::move(name), 3,
                 OpenProfile(cmsCreateRGBProfile(&white, &primaries, curves.data())));
}

ToneCurve sampled_curve(double bend) {
    std::array<cmsUInt16Number, 256> samples{};
    for (std::size_t index = 0; index < samples.size(); ++index) {
        const double x = static_cast<double>(index) / 255;
        samples[index] = std::lround(65535 * (0.1 * x + 0.9 * std::pow(x, bend)));
    }
    return ToneCurve(cmsBuildTabulatedToneCurve16(nullptr, samples.size(), samples.data()));
}

/// A transform without LittleCMS's optimizations, which cost accuracy.
OpenTransform transform_between(const OpenProfile& from, const OpenProfile& to,
                                cmsUInt32Number to_format = 0) {
    const auto format_of = [](const OpenProfile& profile) {
        return cmsFormatterForColorspaceOfProfile(profile.get(), 2, FALSE);
    };
    return OpenTransform(cmsCreateTransform(from.get(), format_of(from), to.get(),
                                            to_format != 0 ? to_format : format_of(to),
                                            INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE));
}

using Sampler = std::function<void(const cmsUInt16Number*, cmsUInt16Number*)>;

void write_grid(const OpenProfile& profile, cmsTagSignature tag, int inputs, int outputs,
                Sampler sampler) {
    const Pipeline pipeline(cmsPipelineAlloc(nullptr, inputs, outputs));
    const auto add = [&](cmsStage* stage) {
        cmsPipelineInsertStage(pipeline.get(), cmsAT_END, stage);
        return stage;
    };
    // Put nonlinear curves before the grid, as real profiles do.
    const ToneCurve bent(cmsBuildGamma(nullptr, tag == cmsSigAToB1Tag ? 0.9 : 1));
    const std::vector<cmsToneCurve*> curves(inputs, bent.get());
    add(cmsStageAllocToneCurves(nullptr, inputs, curves.data()));
    cmsStage* const grid =
        add(cmsStageAllocCLut16bit(nullptr, inputs == 4 ? 7 : 17, inputs, outputs, nullptr));
    add(cmsStageAllocToneCurves(nullptr, outputs, nullptr));
    const auto sample = [](const cmsUInt16Number* in, cmsUInt16Number* out, void* function) {
        (*static_cast<Sampler*>(function))(in, out);
        return cmsInt32Number{TRUE};
    };
    cmsStageSampleCLut16bit(grid, sample, &sampler, 0);
    cmsWriteTag(profile.get(), tag, pipeline.get());
    cmsLinkTag(profile.get(), tag == cmsSigAToB1Tag ? cmsSigAToB0Tag : cmsSigBToA0Tag, tag);
}

/// A table profile for Display P3, or for inks that subtract light from Display P3.
Profile table_profile(std::string name, int channels, bool has_way_back) {
    const OpenProfile profile(cmsCreateProfilePlaceholder(nullptr));
    cmsSetProfileVersion(profile.get(), 4.3);
    cmsSetDeviceClass(profile.get(), has_way_back ? cmsSigOutputClass : cmsSigInputClass);
    cmsSetColorSpace(profile.get(), channels == 4 ? cmsSigCmykData : cmsSigRgbData);
    cmsSetPCS(profile.get(), cmsSigLabData);
    const OpenProfile device = opened(display_p3_profile());
    const OpenProfile lab(cmsCreateLab4Profile(nullptr));
    const OpenTransform to_lab = transform_between(device, lab);
    const OpenTransform from_lab = transform_between(lab, device);

    write_grid(profile, cmsSigAToB1Tag, channels, 3, [&](const auto* in, auto* out) {
        std::array<cmsUInt16Number, 3> rgb{in[0], in[1], in[2]};
        for (std::size_t index = 0; channels == 4 && index < 3; ++index) {
            rgb[index] = std::lround((65535 - in[index]) * (1 - 0.8 * in[3] / 65535));
        }
        cmsDoTransform(to_lab.get(), rgb.data(), out, 1);
    });
    if (has_way_back) {
        write_grid(profile, cmsSigBToA1Tag, 3, channels, [&](const auto* in, auto* out) {
            cmsDoTransform(from_lab.get(), in, out, 1);
            if (channels == 4) {
                std::transform(out, out + 3, out, [](int light) { return 65535 - light; });
                out[3] = *std::min_element(out, out + 3) / 2;
            }
        });
    }
    return saved(std::move(name), channels, profile);
}

std::array<cmsUInt16Number, 4> samples_at(const Bitmap& bitmap, int x, int y) {
    std::array<cmsUInt16Number, 4> samples{};
    for (int channel = 0; channel < bitmap.format().channels; ++channel) {
        samples.at(channel) = std::lround(65535 * bitmap.get(x, y, channel));
    }
    return samples;
}

}  // namespace

Profile srgb_profile() {
    return saved("sRGB", 3, OpenProfile(cmsCreate_sRGBProfile()));
}

Profile display_p3_profile() {
    constexpr std::array terms{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    const ToneCurve curve(cmsBuildParametricToneCurve(nullptr, 4, terms.data()));
    return matrix_profile("Display P3", d65, p3_primaries, {curve.get(), curve.get(), curve.get()});
}

Profile prophoto_profile() {
    const ToneCurve curve(cmsBuildGamma(nullptr, 1.8));
    return matrix_profile("ProPhoto", *cmsD50_xyY(),
                          {{0.7347, 0.2653, 1}, {0.1596, 0.8404, 1}, {0.0366, 0.0001, 1}},
                          {curve.get(), curve.get(), curve.get()});
}

Profile sampled_curves_profile() {
    const std::array curves{sampled_curve(1.7), sampled_curve(2.2), sampled_curve(2.6)};
    return matrix_profile("sampled curves", d65, p3_primaries,
                          {curves[0].get(), curves[1].get(), curves[2].get()});
}

Profile grey_profile() {
    const ToneCurve curve(cmsBuildGamma(nullptr, 1.8));
    return saved("grey", 1, OpenProfile(cmsCreateGrayProfile(cmsD50_xyY(), curve.get())));
}

Profile rgb_table_profile(bool has_way_back) {
    return table_profile("RGB tables", 3, has_way_back);
}

Profile cmyk_table_profile() {
    return table_profile("CMYK tables", 4, true);
}

Bitmap converted_by_lcms(const Bitmap& pixels, const Profile& from, const Profile& to) {
    const OpenTransform transform = transform_between(opened(from), opened(to));
    Bitmap result(pixels.size(), to.format(SampleType::u16));
    for (int y = 0; y < pixels.size().height; ++y) {
        for (int x = 0; x < pixels.size().width; ++x) {
            std::array<cmsUInt16Number, 4> converted{};
            cmsDoTransform(transform.get(), samples_at(pixels, x, y).data(), converted.data(), 1);
            for (int channel = 0; channel < to.channels; ++channel) {
                result.set(x, y, channel, converted.at(channel) / 65535.0);
            }
        }
    }
    return result;
}

double largest_delta_e(const Bitmap& one, const Bitmap& other, const Profile& profile) {
    const OpenProfile lab(cmsCreateLab4Profile(nullptr));
    const OpenTransform to_lab = transform_between(opened(profile), lab, TYPE_Lab_DBL);
    double largest = 0;
    for (int y = 0; y < one.size().height; ++y) {
        for (int x = 0; x < one.size().width; ++x) {
            cmsCIELab first{};
            cmsCIELab second{};
            cmsDoTransform(to_lab.get(), samples_at(one, x, y).data(), &first, 1);
            cmsDoTransform(to_lab.get(), samples_at(other, x, y).data(), &second, 1);
            largest = std::max(largest, cmsDeltaE(&first, &second));
        }
    }
    return largest;
}

}  // namespace polyglaze::test
