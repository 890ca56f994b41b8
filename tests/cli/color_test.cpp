// The color space that `run` writes a result in, and the tags that say so.

#include <lcms2.h>

#include <memory>

#include "pixels.hpp"
#include "support.hpp"

namespace cli_test {
namespace {

using namespace pixels;
using Color = CommandLine;
using OpenProfile = std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)>;

/// The first of the patches in patches.png and prophoto.tif, in sRGB. The grey one is at x = 60.
const Samples red_patch{220, 30, 40};

std::string grey_profile() {
    const std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)> curve(cmsBuildGamma(nullptr, 1.8),
                                                                       cmsFreeToneCurve);
    const OpenProfile profile(cmsCreateGrayProfile(cmsD50_xyY(), curve.get()), cmsCloseProfile);
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile.get(), nullptr, &size);
    std::string bytes(size, '\0');
    cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
    return bytes;
}

/// A grey or RGB pixel of the top row, converted by LittleCMS from the image's profile to sRGB from
/// 0 to 255. Empty if there is no profile.
Samples through_profile(const VImage& image, int x = 0) {
    const std::string bytes = profile_of(image);
    if (bytes.empty()) {
        return {};
    }
    const OpenProfile from(cmsOpenProfileFromMem(bytes.data(), bytes.size()), cmsCloseProfile);
    const OpenProfile to(cmsCreate_sRGBProfile(), cmsCloseProfile);
    const std::unique_ptr<void, void (*)(cmsHTRANSFORM)> transform(
        cmsCreateTransform(from.get(), image.bands() < 3 ? TYPE_GRAY_DBL : TYPE_RGB_DBL, to.get(),
                           TYPE_RGB_DBL, INTENT_RELATIVE_COLORIMETRIC, 0),
        cmsDeleteTransform);
    const double white = image.format() == u8 ? 255 : 65535;
    const Samples stored = pixel_at(image.format() == f32 ? image : image / white, x);
    Samples shown(3);
    cmsDoTransform(transform.get(), stored.data(), shown.data(), 1);
    return {shown[0] * 255, shown[1] * 255, shown[2] * 255};
}

VImage cyan_ink() {
    return labeled(flat(u8, {255, 0, 0, 0}), VIPS_INTERPRETATION_CMYK);
}

TEST_F(Color, AFurtherInputIsConvertedFromItsOwnProfile) {
    const auto overlaid = [this](const std::string& name) {
        return pixel_at(
            run(case_file("base.png"), "o.png", {"composite", "overlay=" + case_file(name)}));
    };
    EXPECT_THAT(overlaid("prophoto.tif"), is_near(red_patch, 1));
    EXPECT_THAT(overlaid("tagged-overlay.png"), is_near({0, 200, 0}, 1));
    EXPECT_EQ(profile_of(read_image("o.png")), "");
}

TEST_F(Color, AFormatWithoutTagsGetsSrgb) {
    for (const char* name : {"o.gif", "o.bmp"}) {
        Samples pixel = pixel_at(run(case_file("prophoto.tif"), name));
        pixel.resize(3);
        EXPECT_THAT(pixel, is_near(red_patch, 2)) << name;
    }
}

TEST_F(Color, FloatsStillFitTheProfile) {
    const VImage floats = run(case_file("prophoto.tif"), "o.tif", {"--depth", "32"});
    EXPECT_EQ(floats.format(), f32);
    EXPECT_THAT(through_profile(floats, 60), is_near({122, 122, 122}, 0.6));
}

TEST_F(Color, PngsGammaIsKeptOrApplied) {
    EXPECT_EQ(pixel_at(run(case_file("linear-gama.png"), "o.png")), Samples{55});
    EXPECT_THAT(pixel_at(run("o.png", "o.pgm")), is_near({128}, 1));
    EXPECT_THAT(through_profile(run("o.png", "o.tif")), is_near({128, 128, 128}, 1));
}

TEST_F(Color, AConversionToP3IsTaggedOrConvertedToSrgb) {
    const Words to_p3{"convert", "to=p3"};
    const VImage tagged = run(case_file("patches.png"), "o.jpg", to_p3);
    EXPECT_THAT(pixel_at(tagged), is_near({202, 53, 51}, 2));
    EXPECT_THAT(through_profile(tagged), is_near(red_patch, 4));
    EXPECT_THAT(pixel_at(run(case_file("patches.png"), "o.ppm", to_p3)), is_near(red_patch, 1));
}

TEST_F(Color, AProfileCanBeChosen) {
    const std::string wide = case_file("prophoto.tif");
    EXPECT_THAT(pixel_at(run(wide, "o.tif", {"--profile=srgb", "--depth=8"})),
                is_near(red_patch, 1));
    EXPECT_THAT(pixel_at(run(wide, "o.bmp", {"--profile=srgb"})), is_near(red_patch, 1));
    EXPECT_THAT(through_profile(run(wide, "o.tif", {"--profile=p3"})), is_near(red_patch, 1));

    write_file("wide.icc", profile_of(read_image(wide)));
    const VImage converted =
        run(case_file("patches.png"), "o.tif", {"--profile=wide.icc", "--depth=16"});
    EXPECT_EQ(profile_of(converted), read_file("wide.icc"));
    EXPECT_TRUE(same_image(converted, read_image(wide), 40));
}

TEST_F(Color, AProfileThatCannotBeFollowedIsRefused) {
    expect_run_usage_error("--profile", case_file("patches.png"), "o.ppm", {"--profile=p3"});
    expect_run_usage_error("plain data", case_file("bead.tif"), "o.tif", {"--profile=srgb"});
    write_file("text.icc", "Dear diary");
    const Outcome outcome =
        polyglaze({"run", case_file("base.png"), "o.png", "--profile=text.icc"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("'text.icc'"));
}

TEST_F(Color, CmykStaysOrBecomesSrgb) {
    cyan_ink().write_to_file("bare.tif");
    cyan_ink().write_to_file("tagged.jpg[profile=cmyk]");
    for (const char* name : {"bare.tif", "tagged.jpg"}) {
        SCOPED_TRACE(name);
        const VImage inks = run(name, "out.tif");
        EXPECT_EQ(inks.interpretation(), VIPS_INTERPRETATION_CMYK);
        EXPECT_TRUE(same_image(inks, read_image(name)));

        // A printer's cyan, which varies between presses. Merely inverting the inks would give (0,
        // 255, 255).
        const VImage colors = run(name, "out.png");
        EXPECT_TRUE(same_image(colors, flat(u8, {0, 165, 232}), 15));
        EXPECT_EQ(profile_of(colors), "");
    }
}

TEST_F(Color, ACmykProfileMakesInksOfACutOut) {
    cyan_ink().write_to_file("press.tif[profile=cmyk]");
    write_file("press.icc", profile_of(read_image("press.tif")));
    const Words press{"--profile=press.icc"};
    const VImage inks = run(case_file("cutout.png"), "o.tif", press);
    EXPECT_EQ(inks.interpretation(), VIPS_INTERPRETATION_CMYK);
    EXPECT_THAT(pixel_at(inks), is_near({0, 0, 0, 0}, 1));
    EXPECT_GT(pixel_at(inks, 32, 32).at(1), 200) << "the red disc takes magenta";
    expect_run_usage_error("--profile", case_file("cutout.png"), "o.png", press);
}

TEST_F(Color, LabStaysOrBecomesSrgb) {
    // L* = 50 is a luminance of 0.1842.
    const VImage lab = labeled(flat(f32, {50, 0, 0}), VIPS_INTERPRETATION_LAB);
    const double grey = to_encoded(0.1842);
    lab.write_to_file("float.tif");
    lab.Lab2LabS().write_to_file("16.tif");
    lab.Lab2LabQ().write_to_file("8.tif");
    EXPECT_TRUE(same_image(run("float.tif", "out.png"), flat(u16, Samples(3, grey * 65535)), 100));
    EXPECT_TRUE(same_image(run("16.tif", "out.png"), flat(u16, Samples(3, grey * 65535)), 100));
    EXPECT_TRUE(same_image(run("8.tif", "out.png"), flat(u8, Samples(3, grey * 255)), 2));
    EXPECT_TRUE(same_image(run("16.tif", "out.tif"), read_image("16.tif")));
}

TEST_F(Color, RawValuesAreOnlyScaled) {
    flat(u8, {255, 51, 0}).write_to_file("in.png[profile=p3]");
    const VImage floats = run("in.png", "out.tif", {"--raw", "--depth", "float"});
    EXPECT_TRUE(same_image(floats, flat(f32, {1, 0.2, 0}), 1e-6));
    EXPECT_EQ(profile_of(floats), profile_of(read_image("in.png")));
    EXPECT_TRUE(same_image(run("in.png", "out.ppm", {"--raw"}), flat(u8, {255, 51, 0})));

    const VImage inks = flat(u8, {10, 20, 30, 40});
    labeled(inks, VIPS_INTERPRETATION_CMYK).write_to_file("cmyk.tif[profile=cmyk]");
    const VImage result = run("cmyk.tif", "out.tif", {"--raw"});
    EXPECT_TRUE(same_image(result, inks));
    EXPECT_EQ(profile_of(result), "");
}

TEST_F(Color, AnRgbProfileIsKeptForColorPixels) {
    const VImage image = noise(8, 8, 3);
    image.write_to_file("in.png[profile=p3]");
    const std::string profile = profile_of(read_image("in.png"));
    ASSERT_NE(profile, "");
    for (const char* name : {"out.png", "out.jpg", "out.webp", "out.tif"}) {
        EXPECT_EQ(profile_of(run("in.png", name, {"--metadata=none"})), profile) << name;
    }
    EXPECT_TRUE(same_image(read_image("out.tif"), image));
    EXPECT_EQ(profile_of(run("in.png", "out.tif", {"--channels", "1"})), "");
}

TEST_F(Color, AGreyProfileIsKeptForGreyPixelsAndIsAppliedForOthers) {
    const std::string profile = grey_profile();
    write_file("grey.icc", profile);
    flat(u8, {100}).write_to_file("in.tif[profile=grey.icc]");
    EXPECT_EQ(profile_of(run("in.tif", "out.png")), profile);

    const VImage colors = run("in.tif", "out.webp", {"--lossless"});
    EXPECT_EQ(profile_of(colors), "");
    EXPECT_THAT(pixel_at(colors), is_near(through_profile(read_image("in.tif")), 1));
}

TEST_F(Color, AProfileForOtherChannelsIsIgnored) {
    write_file("wide.icc", profile_of(read_image(case_file("prophoto.tif"))));
    flat(u8, {100}).write_to_file("in.tif[profile=wide.icc]");
    const VImage result = run("in.tif", "out.png");
    EXPECT_TRUE(same_image(result, flat(u8, {100})));
    EXPECT_EQ(profile_of(result), "");
}

TEST_F(Color, PlainDataIsStoredAsItIsWithNoProfile) {
    flat(u8, {119, 119, 119}).write_to_file("in.png[profile=p3]");
    const VImage lab = run("in.png", "out.tif", {"convert", "to=lab", "--depth=32"});
    EXPECT_TRUE(same_image(lab, flat(f32, {0.5, 128 / 255.0, 128 / 255.0}), 0.001));
    EXPECT_EQ(profile_of(lab), "");
}

TEST_F(Color, AProfileIsDroppedAfterAConversionFromItsSpace) {
    flat(u8, {119, 119, 119}).write_to_file("in.png[profile=p3]");
    EXPECT_EQ(profile_of(run("in.png", "out.png", {"convert", "from=p3", "invert"})), "");
}

TEST_F(Color, DeepGreyIsTaggedSoThatItIsNotTakenForAMeasurement) {
    const VImage grey = flat(u8, {100});
    grey.write_to_file("in.png");
    EXPECT_THAT(through_profile(run("in.png", "16.tif", {"--depth=16"})),
                is_near({100, 100, 100}, 0.5));
    run("16.tif", "32.tif", {"--depth=32"});
    EXPECT_TRUE(same_image(run("32.tif", "8.pgm", {"--depth=8"}), grey));
}

}  // namespace
}  // namespace cli_test
