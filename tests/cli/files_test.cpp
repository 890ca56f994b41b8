// What `run` makes of each kind of input file, and what it writes.

#include <sys/stat.h>

#include <cmath>

#include "pixels.hpp"
#include "support.hpp"

namespace cli_test {
namespace {

using namespace pixels;
using Files = CommandLine;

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

TEST_F(Files, EveryOrientationIsTurnedUpright) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
        SCOPED_TRACE(orientation);
        // The image is tall enough that a sequential loader cannot keep every row.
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
        const VImage copy = run("in.tif", "copy" + extension);
        // Some versions of libvips read a PFM upside down.
        EXPECT_TRUE(extension == ".pfm" || same_image(copy, image)) << extension;
        EXPECT_TRUE(same_image(run("copy" + extension, "out.tif"), image)) << extension;
    }
}

TEST_F(Files, LossyFormatsAreWrittenAndRead) {
    const VImage image = flat(u8, {200, 100, 50});
    image.write_to_file("in.png");
    for (const std::string name : {"a.jpg", "a.webp", "a.gif", "a.avif", "a.jxl"}) {
        run("in.png", name);
        // A GIF is read with alpha, so only the color is compared.
        const VImage color = run(name, "out.png").extract_band(0, VImage::option()->set("n", 3));
        EXPECT_TRUE(same_image(color, image, 3)) << name;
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
    const VImage colors = make_image(2, 3, u8, {255, 0, 0, 0, 0, 255});
    colors.write_to_file("palette.png[palette]");
    EXPECT_TRUE(same_image(run("palette.png", "out.png"), colors));

    const VImage bits = make_image(3, 1, u8, {255, 0, 255, 0, 0, 255});
    for (const std::string name : {"bits.png", "bits.tif"}) {
        bits.write_to_file((name + "[bitdepth=1]").c_str());
        EXPECT_TRUE(same_image(run(name, "out.png"), bits)) << name;
    }
}

TEST_F(Files, FloatsGetTheSrgbCurveInIntegerFormats) {
    flat(f32, {0.2, 1.5, -1}).write_to_file("in.tif");
    const double red = to_encoded(0.2);
    EXPECT_TRUE(same_image(run("in.tif", "out.png"), flat(u16, {red * 65535, 65535, 0}), 2));
    EXPECT_TRUE(same_image(run("in.tif", "out.jpg"), flat(u8, {red * 255, 255, 0}), 3));
}

TEST_F(Files, ChannelsFallBackToWhatTheFormatHolds) {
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

TEST_F(Files, ANameIsNotAPattern) {
    fs::create_directory("my%20docs");
    EXPECT_TRUE(same_image(run(case_file("base.png"), "my%20docs/o.bmp"),
                           read_image(case_file("base.png"))));
}

TEST_F(Files, AnInputMayBeAPipe) {
    const VImage image = noise(90, 80, 3);
    for (const char* name : {"in.png", "in.tif"}) {
        image.write_to_file(name);
        const Outcome outcome =
            execute({"sh", "-c", R"(cat "$1" | TMPDIR=. "$0" run /dev/stdin out.png)",
                     POLYGLAZE_PROGRAM, name});
        EXPECT_EQ(outcome.status, 0) << outcome;
        EXPECT_TRUE(same_image(read_image("out.png"), image));
    }
    EXPECT_THAT(folder_listing(), testing::ElementsAre("in.png", "in.tif", "out.png"));
}

TEST_F(Files, TheEncodersOptionsReachIt) {
    const VImage image = noise(32, 32, 3);
    image.write_to_file("in.png");
    EXPECT_EQ(run("in.png", "out.jpg", {"--progressive"}).get_int("jpeg-multiscan"), 1);
    EXPECT_STREQ(
        run("in.png", "out.jpg", {"--subsampling=420"}).get_string("jpeg-chroma-subsample"),
        "4:2:0");
    EXPECT_STREQ(run("in.png", "out.jpg", {"--subsampling=444", "--quality=50"})
                     .get_string("jpeg-chroma-subsample"),
                 "4:4:4");
    EXPECT_TRUE(same_image(run("in.png", "out.webp", {"--lossless"}), image));
    EXPECT_TRUE(same_image(run("out.webp", "out.webp"), image)) << "it stays lossless";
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

TEST_F(Files, JoinedPlanesLoseTheDescriptionOfTheirShape) {
    ASSERT_THAT(read_file(case_file("tiled-planar.tif")), HasSubstr("shape"));
    run(case_file("tiled-planar.tif"), "o.tif");
    EXPECT_THAT(read_file("o.tif"), Not(HasSubstr("shape")));
}

}  // namespace
}  // namespace cli_test
