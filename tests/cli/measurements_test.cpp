// Samples that are numbers and not colors: their types, and their values.

#include "pixels.hpp"
#include "support.hpp"

namespace cli_test {
namespace {

using namespace pixels;
using Measurements = CommandLine;

TEST_F(Measurements, SignedIntegersKeepTheirValues) {
    EXPECT_TRUE(same_image(run(case_file("signed.tif"), "o.tif"),
                           make_image(6, 1, VIPS_FORMAT_SHORT, {-1000, -100, 0, 40, 1000, 3000})));
}

TEST_F(Measurements, ACopyKeepsWhatFloatsCannotHold) {
    const std::vector<VImage> images{
        make_image(3, 1, VIPS_FORMAT_CHAR, {-128, 32, 127}),
        make_image(3, 1, VIPS_FORMAT_INT, {-2147483647, 16777217, 2147483647}),
        make_image(3, 1, VIPS_FORMAT_UINT, {0, 16777217, 4294967295}),
        make_image(3, 1, VIPS_FORMAT_DOUBLE, {-1e300, 0.1, 1 + 1e-12}),
    };
    for (const VImage& image : images) {
        image.write_to_file("in.v");
        // libvips 8.14 reads no TIFF of doubles.
        ASSERT_EQ(polyglaze({"run", "in.v", "o.tif"}).status, 0);
        EXPECT_TRUE(same_image(run("o.tif", "o.v"), image));
    }
}

TEST_F(Measurements, AFormatThatCannotHoldThemNeedsADepth) {
    const std::string scan = case_file("signed.tif");
    expect_run_usage_error("--depth 16", scan, "o.png");
    EXPECT_EQ(samples_of(run(scan, "o.png", {"--depth=16"})), (Samples{0, 0, 0, 40, 1000, 3000}));
    EXPECT_EQ(samples_of(run(scan, "o.tif", {"--depth=32"})),
              (Samples{-1000, -100, 0, 40, 1000, 3000}));

    make_image(1, 1, VIPS_FORMAT_DOUBLE, {0.1}).write_to_file("doubles.v");
    expect_run_usage_error("--depth 32", "doubles.v", "o.pfm");
}

TEST_F(Measurements, FloatsThatIntegersWouldClampAreRefused) {
    make_image(3, 1, f32, {-1000, -400, 2000}).write_to_file("in.tif");
    expect_run_usage_error("levels black=-1000 white=2000", "in.tif", "o.png");
    expect_run_usage_error("--depth 8", "in.tif", "o.jpg");
    EXPECT_EQ(samples_of(run("in.tif", "o.png", {"--depth=16"})), (Samples{0, 0, 65535}));
    EXPECT_THAT(samples_of(run("in.tif", "o.png", {"levels", "black=-1000", "white=2000"})),
                is_near({0, 13107, 65535}, 1));

    make_image(3, 1, f32, {-0.4, 0.2, 1.4}).write_to_file("overshoot.tif");
    EXPECT_EQ(samples_of(run("overshoot.tif", "o.png")), (Samples{0, 13107, 65535}));
}

TEST_F(Measurements, DoublesThatAStepRoundsBecomeFloatsWithANote) {
    make_image(1, 1, VIPS_FORMAT_DOUBLE, {0.1}).write_to_file("in.v");
    const Outcome outcome = polyglaze({"run", "in.v", "o.tif", "blur"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("rounded"));
    EXPECT_TRUE(same_image(read_image("o.tif"), make_image(1, 1, f32, {0.1}), 1e-6));
    run("in.v", "silent.tif", {"blur", "--depth=32"});
}

TEST_F(Measurements, OneDeepChannelHasNoCurve) {
    const VImage blurred = run(case_file("bead.tif"), "o.tif", {"blur"});
    EXPECT_NEAR(blurred.max(), 2488, 2);
    EXPECT_EQ(profile_of(blurred), "");
}

TEST_F(Measurements, ADarkFrameSubtractsCounts) {
    flat(u16, {5000}).write_to_file("light.tif");
    flat(u16, {4000}).write_to_file("dark.png");
    const Words subtract{"arithmetic", "other=dark.png", "operation=subtract"};
    EXPECT_TRUE(same_image(run("light.tif", "o.tif", subtract), flat(u16, {1000})));

    flat(VIPS_FORMAT_SHORT, {-500}).write_to_file("scan.tif");
    ASSERT_EQ(polyglaze({"batch", "--out-dir=out", "scan.tif", "--", "arithmetic",
                         "other=./scan.tif", "operation=add"})
                  .status,
              0);
    EXPECT_TRUE(same_image(read_image("out/scan.tif"), flat(VIPS_FORMAT_SHORT, {-1000})));
}

TEST_F(Measurements, APgmKeepsItsOwnRange) {
    write_file("in.pgm", "P2\n3 1\n15\n0 3 15\n");
    EXPECT_TRUE(same_image(run("in.pgm", "o.tif"), make_image(3, 1, u8, {0, 51, 255})));
    run(case_file("ten-bit.pgm"), "o.pgm");
    EXPECT_THAT(read_file("o.pgm"), testing::EndsWith(std::string("1023\n\0\0\2\0\3\xFF", 11)));
}

}  // namespace
}  // namespace cli_test
