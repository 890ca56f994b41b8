// PNM, PFM, Radiance, BMP, JPEG 2000 and libvips's format, and failures in all of them.

#include <algorithm>

#include "support.hpp"

namespace cli_test {
namespace {

using namespace std::string_literals;

class RasterFormats : public CommandLine {
protected:
    /// The bytes that the command writes for a file.
    std::string converted(const std::string& in, const std::string& out) const {
        const Outcome outcome = polyglaze({"run", in, out});
        EXPECT_EQ(outcome.err, "");
        return outcome.status == 0 ? read_file(out) : "";
    }

    void expect_refused(const std::string& in, const std::string& reason) const {
        const Outcome outcome = polyglaze({"run", in, "refused.tif"});
        EXPECT_EQ(outcome.status, 1) << in;
        EXPECT_THAT(outcome.err, HasSubstr(reason));
        EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome;
        EXPECT_FALSE(fs::exists("refused.tif")) << in;
    }
};

TEST_F(RasterFormats, PbmNeedsNoSpacesBetweenItsPixels) {
    EXPECT_EQ(samples_of(run(case_file("packed.pbm"), "out.tif")),
              (Samples{0, 255, 0, 255, 255, 255, 0, 0}));
    EXPECT_EQ(converted(case_file("packed.pbm"), "out.pbm"), "P4\n4 2\n\xA0\x30");
}

TEST_F(RasterFormats, AMaxvalIsHonored) {
    EXPECT_EQ(samples_of(run(case_file("ten-bit.pgm"), "out.png")), (Samples{0, 32800, 65535}));
    write_file("in.pgm", "P2 # No line break ends this.\n3 1 4 0 1 4");
    EXPECT_EQ(samples_of(run("in.pgm", "out.png")), (Samples{0, 64, 255}));
    write_file("in.pgm", "P5 1 1 4 \x05");
    expect_refused("in.pgm", "above its maximum");
}

TEST_F(RasterFormats, EveryImageOfAPnmFileIsKept) {
    const std::string images =
        "P5\n2 1\n1000\n\x03\xE8\x01\x01"
        "P6\n1 1\n200\nabc"
        "P4\n3 2\n\xA0\x40"
        "P5\n1 1\n255\nP";
    write_file("in.pnm", images);
    EXPECT_EQ(converted("in.pnm", "out.pnm"), images);
    write_file("in.pnm", "P2\n1 1\n255\n97\nP2\n1 1\n255\n98\n");
    EXPECT_EQ(converted("in.pnm", "out.pnm"), "P5\n1 1\n255\naP5\n1 1\n255\nb");
}

TEST_F(RasterFormats, PfmRunsFromTheBottomUp) {
    EXPECT_EQ(samples_of(run(case_file("white-top.pfm"), "out.tif")), (Samples{1, 0}));
    EXPECT_EQ(converted("out.tif", "out.pfm"), read_file(case_file("white-top.pfm")));
    write_file("big-endian.pfm", "Pf\n1 2\n1.0\n\x40\0\0\0\x3F\x80\0\0"s);
    EXPECT_EQ(samples_of(run("big-endian.pfm", "out.tif")), (Samples{1, 2}));
}

TEST_F(RasterFormats, FloatsKeepTheirValuesInPfmAndRadiance) {
    const VImage colors = noise(20, 50, 3, VIPS_FORMAT_FLOAT).abs();
    colors.write_to_file("in.tif");
    converted("in.tif", "out.pfm");
    EXPECT_TRUE(same_image(run("out.pfm", "out.tif"), colors));
    converted("in.tif", "out.hdr");
    EXPECT_TRUE(same_image(run("out.hdr", "out.tif"), colors, 2.0 / 256));
    EXPECT_EQ(converted("out.hdr", "again.hdr").size(), fs::file_size("out.hdr"));
    EXPECT_TRUE(same_image(run("again.hdr", "again.tif"), read_image("out.tif")));
}

TEST_F(RasterFormats, RadianceIsTurnedUpright) {
    // The first scanline is the bottom one, and is the darker.
    write_file("in.hdr",
               "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n+Y 2 +X 1\n\x80\x80\x80\x7F\x80\x80\x80\x81");
    EXPECT_THAT(samples_of(run("in.hdr", "out.tif")),
                testing::Pointwise(testing::DoubleNear(0.005), Samples{1, 1, 1, 0.25, 0.25, 0.25}));
}

TEST_F(RasterFormats, ABmpsNameIsNotAPattern) {
    const VImage source = noise(7, 5, 4);
    source.write_to_file("in.png");
    fs::create_directory("my%20docs");
    converted("in.png", "my%20docs/o[0].bmp");
    EXPECT_TRUE(same_image(run("my%20docs/o[0].bmp", "out.png"), source));
}

/// One pixel, after a header of 40 bytes.
std::string one_pixel_bmp(char bits, const std::string& bit_fields, const std::string& pixel) {
    const auto word = [](std::size_t value) { return static_cast<char>(value) + "\0\0\0"s; };
    const std::size_t start = 54 + bit_fields.size();
    return "BM" + word(start + 4) + word(0) + word(start) + word(40) + word(1) + word(1) + "\1\0"s +
           bits + '\0' + word(bit_fields.empty() ? 0 : 3) + std::string(20, '\0') + bit_fields +
           pixel;
}

TEST_F(RasterFormats, ABmpsPaddingIsNotAlpha) {
    write_file("in.bmp", one_pixel_bmp(32, "", "\x10\x20\x30\x40"));
    EXPECT_EQ(samples_of(run("in.bmp", "out.png")), (Samples{48, 32, 16}));
}

TEST_F(RasterFormats, ABmpsBitFieldsAreScaledOrRefused) {
    write_file("in.bmp", one_pixel_bmp(16, "\0\xF8\0\0\xE0\x07\0\0\x1F\0\0\0"s, "\xE0\xFF\0\0"s));
    EXPECT_EQ(samples_of(run("in.bmp", "out.png")), (Samples{255, 255, 0}));
    write_file("in.bmp", one_pixel_bmp(16, "\0\x0F\0\0\xF0\0\0\0\x0F\0\0\0"s, "\xF0\x0F\0\0"s));
    expect_refused("in.bmp", "bit fields");
}

TEST_F(RasterFormats, Jpeg2000IsLossless) {
    // The first image has two tiles along each axis, and its last tile has one pixel.
    for (const VImage& source : {noise(513, 513, 1), noise(9, 5, 4, VIPS_FORMAT_USHORT)}) {
        source.write_to_file("in.png");
        EXPECT_TRUE(same_image(run("in.png", "out.jp2"), source));
        EXPECT_TRUE(same_image(run("out.jp2", "out.png"), source));
    }
}

TEST_F(RasterFormats, AJpeg2000ThatLacksATileIsRefused) {
    noise(1100, 8, 1).write_to_file("in.png");
    std::string file = converted("in.png", "in.jp2");
    const auto start_of_tile = [&](char index) { return file.find("\xFF\x90\0\x0A\0"s + index); };
    write_file("in.jp2", file.erase(start_of_tile(1), start_of_tile(2) - start_of_tile(1)));
    expect_refused("in.jp2", "lacks some of its tiles");
}

TEST_F(RasterFormats, AnExrThatOverstatesItsSizeIsRefused) {
    noise(8, 8, 3).write_to_file("in.png");
    std::string file = converted("in.png", "in.exr");
    // The window's right edge follows its name, its type, its size and its first corner.
    write_file("in.exr", file.replace(file.find("dataWindow") + 29, 4, "\0\0\x30\0"s));
    expect_refused("in.exr", "pixel data is missing");
}

TEST_F(RasterFormats, SignsAndBandsSurviveJpeg2000AndVips) {
    for (const char* between : {"between.jp2", "between.v"}) {
        converted(case_file("signed.tif"), between);
        EXPECT_EQ(samples_of(run(between, "out.tif")), (Samples{-1000, -100, 0, 40, 1000, 3000}));
        converted(case_file("infrared.tif"), between);
        EXPECT_EQ(run(between, "out.tif", {"blur"}).getpoint(0, 0), (Samples{200, 100, 50, 0}))
            << between;
    }
}

TEST_F(RasterFormats, InksStayInksInAVipsFile) {
    make_image(1, 4, VIPS_FORMAT_UCHAR, {1, 255, 240, 2})
        .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_CMYK))
        .write_to_file("in.tif");
    converted("in.tif", "between.v");
    EXPECT_TRUE(same_image(run("between.v", "out.png"), run("in.tif", "direct.png")));
}

TEST_F(RasterFormats, AProfileIsCarriedOrApplied) {
    for (const char* between : {"between.jp2", "between.bmp", "between.v"}) {
        converted(case_file("prophoto.tif"), between);
        EXPECT_THAT(run(between, "out.ppm", {"--depth", "8"}).getpoint(0, 0),
                    testing::Pointwise(testing::DoubleNear(2), Samples{220, 30, 40}))
            << between;
    }
}

TEST_F(RasterFormats, AHeaderWithNoPixelsIsRefused) {
    for (const char* header :
         {"P6\n90000 90000\n255\nabc", "P2\n90000 90000\n255\n1 2 3", "PF\n90000 90000\n-1\nabcd",
          "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 90000 +X 90000\nabcd"}) {
        write_file("in", header);
        const bool is_compressed = *header == '#';
        expect_refused("in", is_compressed ? "pixel data is missing" : "truncated");
    }
}

class RasterFormat : public RasterFormats, public testing::WithParamInterface<std::string> {};

TEST_P(RasterFormat, ATruncatedFileIsRefused) {
    noise(600, 40, 3).write_to_file("in.png");
    const std::string name = "out." + GetParam();
    const std::string whole = converted("in.png", name);
    write_file(name, whole.substr(0, whole.size() * 9 / 10));
    expect_refused(name, "truncated");
}

TEST_P(RasterFormat, AFailedWriteIsAnError) {
    noise(600, 40, 3).write_to_file("in.png");
    const std::string name = "out." + GetParam();
    const std::size_t size = converted("in.png", name).size();
    fs::remove(name);
    for (const std::size_t limit : {size / 2, size - 1}) {
        const Outcome outcome = execute({"prlimit", "--fsize=" + std::to_string(limit),
                                         POLYGLAZE_PROGRAM, "run", "in.png", name});
        EXPECT_EQ(outcome.status, 1) << limit;
        EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
        EXPECT_EQ(folder_listing(), std::set<std::string>{"in.png"});
    }
}

INSTANTIATE_TEST_SUITE_P(Each, RasterFormat,
                         testing::Values("tif", "exr", "ppm", "pfm", "hdr", "bmp", "jp2", "v"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace cli_test
