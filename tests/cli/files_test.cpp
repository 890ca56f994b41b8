// What `run` makes of each kind of input file, and what it writes.

#include <lcms2.h>
#include <sys/stat.h>

#include <cmath>
#include <memory>

#include "support.hpp"

namespace cli_test {
namespace {

using Files = CommandLine;

constexpr VipsBandFormat u8 = VIPS_FORMAT_UCHAR;
constexpr VipsBandFormat u16 = VIPS_FORMAT_USHORT;
constexpr VipsBandFormat f32 = VIPS_FORMAT_FLOAT;

VImage flat(VipsBandFormat format, const Samples& pixel) {
    const int channels = static_cast<int>(pixel.size());
    return make_image(1, channels, format, pixel).replicate(32, 32);
}

VImage labelled(const VImage& image, VipsInterpretation interpretation) {
    return image.copy(VImage::option()->set("interpretation", interpretation));
}

/// How a viewer shows stored pixels, from the EXIF standard's table.
VImage as_displayed(const VImage& stored, int orientation) {
    const bool transposed = orientation >= 5;
    const bool from_right = std::set{2, 3, 7, 8}.contains(orientation);
    const bool from_bottom = std::set{3, 4, 6, 7}.contains(orientation);
    const int width = transposed ? stored.height() : stored.width();
    const int height = transposed ? stored.width() : stored.height();

    const Samples samples = samples_of(stored);
    Samples shown;
    for (int i = 0; i < width * height; ++i) {
        const int across = transposed ? i / width : i % width;
        const int down = transposed ? i % width : i / width;
        const std::ptrdiff_t x = from_right ? stored.width() - 1 - across : across;
        const std::ptrdiff_t y = from_bottom ? stored.height() - 1 - down : down;
        const auto pixel = samples.begin() + (y * stored.width() + x) * 3;
        shown.insert(shown.end(), pixel, pixel + 3);
    }
    return make_image(width, 3, u8, shown);
}

std::string grey_profile() {
    const std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)> curve(cmsBuildGamma(nullptr, 2.2),
                                                                       cmsFreeToneCurve);
    const std::unique_ptr<void, cmsBool (*)(cmsHPROFILE)> profile(
        cmsCreateGrayProfile(cmsD50_xyY(), curve.get()), cmsCloseProfile);
    cmsUInt32Number size = 0;
    cmsSaveProfileToMem(profile.get(), nullptr, &size);
    std::string bytes(size, '\0');
    cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
    return bytes;
}

std::string profile_of(const VImage& image) {
    if (image.get_typeof(VIPS_META_ICC_NAME) == 0) {
        return {};
    }
    std::size_t size = 0;
    const void* bytes = image.get_blob(VIPS_META_ICC_NAME, &size);
    return {static_cast<const char*>(bytes), size};
}

TEST_F(Files, EveryOrientationIsTurnedUpright) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
        SCOPED_TRACE(orientation);
        // Tall enough that a sequential loader cannot keep every row.
        VImage photo = noise(21, 700, 3).copy();
        photo.set(VIPS_META_ORIENTATION, orientation);
        photo.write_to_file("in.jpg");
        const VImage stored = read_image("in.jpg");
        ASSERT_EQ(stored.get_int(VIPS_META_ORIENTATION), orientation);

        const VImage result = run("in.jpg", "out.tif");
        EXPECT_TRUE(same_image(result, as_displayed(stored, orientation)));
        EXPECT_EQ(vips_image_get_orientation(result.get_image()), 1);
    }
}

TEST_F(Files, ACopyThroughTiffIsExact) {
    // Floats with every count of channels, since libvips labels each of those in its own way.
    const std::vector<std::pair<VipsBandFormat, int>> formats{
        {u8, 1}, {u8, 4}, {u16, 3}, {f32, 1}, {f32, 2}, {f32, 3}, {f32, 4}};
    for (const auto& [type, channels] : formats) {
        const VImage image = noise(37, 5, channels, type);
        image.write_to_file("in.tif");
        EXPECT_TRUE(same_image(run("in.tif", "out.tif"), image));
    }
}

TEST_F(Files, ACopyThroughOtherLosslessFormatsIsExact) {
    const std::vector<std::pair<std::string, VImage>> cases{
        {".png", noise(37, 35, 2, u8)},  {".png", noise(37, 35, 4, u16)},
        {".jp2", noise(37, 35, 3, u16)}, {".pgm", noise(37, 35, 1, u16)},
        {".ppm", noise(37, 35, 3, u8)},  {".pnm", noise(37, 35, 1, u8)},
        {".pfm", noise(37, 35, 3, f32)}, {".bmp", noise(37, 35, 3, u8)},
        {".v", noise(37, 35, 2, f32)},
    };
    for (const auto& [extension, image] : cases) {
        image.write_to_file("in.tif");
        EXPECT_TRUE(same_image(run("in.tif", "copy" + extension), image)) << extension;
        EXPECT_TRUE(same_image(run("copy" + extension, "out.tif"), image)) << extension;
    }
}

TEST_F(Files, LossyFormatsAreWrittenAndRead) {
    const VImage image = flat(u8, {200, 100, 50});
    image.write_to_file("in.png");
    for (const std::string name : {"a.jpg", "a.webp", "a.gif", "a.avif", "a.jxl"}) {
        run("in.png", name);
        // A GIF is read with alpha, so only the colour is compared.
        const VImage colour = run(name, "out.png").extract_band(0, VImage::option()->set("n", 3));
        EXPECT_TRUE(same_image(colour, image, 3)) << name;
    }
}

TEST_F(Files, JpegKeepsFineDetail) {
    const VImage image = noise(64, 64, 3);
    image.write_to_file("in.png");
    // With the defaults of libvips this error is over 40.
    EXPECT_LT((run("in.png", "out.jpg") - image).abs().avg(), 8);
}

TEST_F(Files, ALowerQualityMakesASmallerFile) {
    noise(32, 32, 3).write_to_file("in.png");
    for (const std::string extension : {".webp", ".jxl"}) {
        run("in.png", "fine" + extension);
        run("in.png", "coarse" + extension, {"--quality", "10"});
        EXPECT_LT(fs::file_size("coarse" + extension), fs::file_size("fine" + extension) * 0.8);
    }
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"--quality=10"}), read_image("in.png")));
}

TEST_F(Files, RadianceIsLinear) {
    const VImage image = flat(f32, {4, 2, 0.5});
    image.write_to_file("in.tif");
    run("in.tif", "light.hdr");
    EXPECT_TRUE(same_image(run("light.hdr", "out.tif"), image, 0.03));
}

TEST_F(Files, PalettesAndSingleBitsAreExpanded) {
    const VImage colours = make_image(2, 3, u8, {255, 0, 0, 0, 0, 255});
    colours.write_to_file("palette.png[palette]");
    EXPECT_TRUE(same_image(run("palette.png", "out.png"), colours));

    const VImage bits = make_image(3, 1, u8, {255, 0, 255, 0, 0, 255});
    for (const std::string name : {"bits.png", "bits.tif"}) {
        bits.write_to_file((name + "[bitdepth=1]").c_str());
        EXPECT_TRUE(same_image(run(name, "out.png"), bits)) << name;
    }
}

TEST_F(Files, OtherSampleTypesAreScaledToTheNearest) {
    const std::vector<std::pair<VImage, VImage>> cases{
        {make_image(3, 1, VIPS_FORMAT_CHAR, {-5, 32, 127}), make_image(3, 1, u8, {0, 64, 255})},
        {make_image(3, 1, VIPS_FORMAT_SHORT, {-5, 100, 32767}),
         make_image(3, 1, u16, {0, 200, 65535})},
        {make_image(3, 1, VIPS_FORMAT_UINT, {0, 65537 * 300, 4294967295}),
         make_image(3, 1, u16, {0, 300, 65535})},
        {make_image(3, 1, VIPS_FORMAT_DOUBLE, {-1, 0.25, 9}), make_image(3, 1, f32, {-1, 0.25, 9})},
    };
    for (const auto& [stored, expected] : cases) {
        stored.write_to_file("in.v");
        EXPECT_TRUE(same_image(run("in.v", "out.tif"), expected));
    }
    write_file("in.pgm", "P2\n3 1\n15\n0 3 15\n");
    EXPECT_TRUE(same_image(run("in.pgm", "out.tif"), make_image(3, 1, u8, {0, 51, 255})));
}

TEST_F(Files, CmykBecomesSrgb) {
    const VImage cyan = labelled(flat(u8, {255, 0, 0, 0}), VIPS_INTERPRETATION_CMYK);
    cyan.write_to_file("bare.tif");
    cyan.write_to_file("tagged.jpg[profile=cmyk]");
    for (const char* name : {"bare.tif", "tagged.jpg"}) {
        const VImage result = run(name, "out.tif");
        // Printers' cyan, which presses differ on. Inverting the inks would give (0, 255, 255).
        EXPECT_TRUE(same_image(result, flat(u8, {0, 165, 232}), 15)) << name;
        EXPECT_THAT(profile_of(result).substr(0, 20), Not(HasSubstr("CMYK")));
    }
}

TEST_F(Files, LabBecomesSrgb) {
    // L* = 50 is a luminance of 0.1842.
    const VImage lab = labelled(flat(f32, {50, 0, 0}), VIPS_INTERPRETATION_LAB);
    const double grey = to_encoded(0.1842);
    lab.write_to_file("float.tif");
    lab.Lab2LabS().write_to_file("16.tif");
    lab.Lab2LabQ().write_to_file("8.tif");
    EXPECT_TRUE(same_image(run("float.tif", "out.tif"), flat(f32, Samples(3, 0.1842)), 0.001));
    EXPECT_TRUE(same_image(run("16.tif", "out.tif"), flat(u16, Samples(3, grey * 65535)), 100));
    EXPECT_TRUE(same_image(run("8.tif", "out.tif"), flat(u8, Samples(3, grey * 255)), 2));
}

TEST_F(Files, FloatsGetTheSrgbCurveInIntegerFormats) {
    flat(f32, {0.2, 1.5, -1}).write_to_file("in.tif");
    const double red = to_encoded(0.2);
    EXPECT_TRUE(same_image(run("in.tif", "out.png"), flat(u16, {red * 65535, 65535, 0}), 2));
    EXPECT_TRUE(same_image(run("in.tif", "out.jpg"), flat(u8, {red * 255, 255, 0}), 3));
}

TEST_F(Files, ChannelsFallBackToWhatTheFormatHolds) {
    flat(u8, {200, 100, 50, 128}).write_to_file("rgba.png");
    EXPECT_TRUE(same_image(run("rgba.png", "out.jpg"), flat(u8, {200, 100, 50}), 2));
    flat(u8, {90, 128}).write_to_file("grey.png");
    EXPECT_TRUE(same_image(run("grey.png", "out.webp"), flat(u8, {90, 90, 90, 128}), 2));
}

TEST_F(Files, DepthAndChannelsCanBeChosen) {
    flat(u8, {255, 128, 0}).write_to_file("in.png");
    const double green = to_linear(128 / 255.0);
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"--depth", "u16", "--channels", "4"}),
                           flat(u16, {65535, 128 * 257, 0, 65535})));
    EXPECT_TRUE(
        same_image(run("in.png", "out.tif", {"--depth=32"}), flat(f32, {1, green, 0}), 1e-4));

    const double grey = std::round(255 * to_encoded(0.2126 + 0.7152 * green));
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"--channels", "1"}), flat(u8, {grey}), 1));
}

TEST_F(Files, RawValuesAreOnlyScaled) {
    flat(u8, {255, 51, 0}).write_to_file("in.png");
    EXPECT_TRUE(same_image(run("in.png", "out.tif", {"--raw", "--depth", "float"}),
                           flat(f32, {1, 0.2, 0}), 1e-6));

    const VImage inks = flat(u8, {10, 20, 30, 40});
    labelled(inks, VIPS_INTERPRETATION_CMYK).write_to_file("cmyk.tif[profile=cmyk]");
    const VImage result = run("cmyk.tif", "out.tif", {"--raw"});
    EXPECT_TRUE(same_image(result, inks));
    EXPECT_EQ(profile_of(result), "");
}

TEST_F(Files, AnRgbProfileGoesOnToColourPixels) {
    const VImage image = noise(8, 8, 3);
    image.write_to_file("in.png[profile=p3]");
    const std::string profile = profile_of(read_image("in.png"));
    ASSERT_NE(profile, "");
    for (const char* name : {"out.png", "out.jpg", "out.webp", "out.tif"}) {
        EXPECT_EQ(profile_of(run("in.png", name)), profile) << name;
    }
    EXPECT_TRUE(same_image(read_image("out.tif"), image));
    EXPECT_EQ(profile_of(run("in.png", "out.tif", {"--channels", "1"})), "");
}

TEST_F(Files, PlainDataIsStoredAsItIsWithNoProfile) {
    flat(u8, {119, 119, 119}).write_to_file("in.png[profile=p3]");
    const VImage lab = run("in.png", "out.tif", {"convert", "to=lab", "--depth=32"});
    EXPECT_TRUE(same_image(lab, flat(f32, {0.5, 128 / 255.0, 128 / 255.0}), 0.001));
    EXPECT_EQ(profile_of(lab), "");
}

TEST_F(Files, AProfileDoesNotOutlastAConversionFromItsSpace) {
    flat(u8, {119, 119, 119}).write_to_file("in.png[profile=p3]");
    EXPECT_EQ(profile_of(run("in.png", "out.png", {"convert", "from=p3", "invert"})), "");
}

TEST_F(Files, AGreyProfileGoesOnToGreyPixels) {
    const std::string profile = grey_profile();
    write_file("grey.icc", profile);
    noise(8, 8, 1).write_to_file("in.tif[profile=grey.icc]");
    EXPECT_EQ(profile_of(run("in.tif", "out.png")), profile);
    EXPECT_EQ(profile_of(run("in.tif", "out.webp")), "");
}

TEST_F(Files, TheResolutionIsKept) {
    noise(8, 8, 3)
        .copy(VImage::option()->set("xres", 12.0)->set("yres", 6.0))
        .write_to_file("a.tif");
    const VImage result = run("a.tif", "out.png");
    EXPECT_NEAR(result.xres(), 12, 0.01);
    EXPECT_NEAR(result.yres(), 6, 0.01);
}

TEST_F(Files, NamesAreOnlyText) {
    const VImage image = noise(8, 8, 3);
    const std::string in = "[a] it's 100%d.png[page=2]";
    fs::create_directory("b [Q=1]");
    for (const std::string extension : {".png", ".bmp"}) {
        image.write_to_file(("in" + extension).c_str());
        fs::rename("in" + extension, in);
        EXPECT_TRUE(same_image(run(in, "b [Q=1]/ü [1].TIF"), image)) << extension;
    }
    fs::rename(in, "cache");
    EXPECT_TRUE(same_image(run("cache", "b [Q=1]/a=b.v"), image));
}

TEST_F(Files, TheOutputMayBeTheInput) {
    const VImage image = noise(8, 8, 3);
    image.write_to_file("photo.tif");
    EXPECT_TRUE(same_image(run("photo.tif", "photo.tif"), image));
    EXPECT_THAT(folder_listing(), testing::ElementsAre("photo.tif"));
}

TEST_F(Files, PermissionsAreKeptOrFollowTheUmask) {
    noise(8, 8, 3).write_to_file("in.png");
    write_file("old.png", "old");
    fs::permissions("old.png", fs::perms{0604});
    const mode_t previous = umask(0027);
    run("in.png", "old.png");
    run("in.png", "new.png");
    umask(previous);
    EXPECT_EQ(fs::status("old.png").permissions(), fs::perms{0604});
    EXPECT_EQ(fs::status("new.png").permissions(), fs::perms{0640});
}

TEST_F(Files, ASymbolicLinkIsWrittenThrough) {
    const VImage image = noise(8, 8, 3);
    image.write_to_file("in.png");
    fs::create_directory("links");
    fs::create_symlink("../target.png", "links/out.png");
    for (const char* target : {"missing", "present"}) {
        run("in.png", "links/out.png");
        EXPECT_TRUE(fs::is_symlink("links/out.png")) << target;
        EXPECT_TRUE(same_image(read_image("target.png"), image)) << target;
        write_file("target.png", "old");
    }
}

}  // namespace
}  // namespace cli_test
