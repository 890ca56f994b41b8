// What `run` does with alpha, and with a band that is not alpha.

#include "pixels.hpp"
#include "support.hpp"

namespace cli_test {
namespace {

using namespace pixels;
using Alpha = CommandLine;

TEST_F(Alpha, ACutOutIsCompositedOverWhite) {
    for (const Words& steps : {Words{}, Words{"resize", "scale=0.5"}}) {
        const VImage disc = run(case_file("cutout.png"), "o.jpg", steps);
        EXPECT_THAT(pixel_at(disc), is_near({255, 255, 255}, 2));
        EXPECT_THAT(pixel_at(disc, disc.width() / 2, disc.height() / 2), is_near({200, 40, 40}, 8));
        // Every mix of the disc and white has this much red. The blue under the transparent pixels
        // has none.
        EXPECT_GT(disc[0].min(), 180);
    }
}

TEST_F(Alpha, AskingForNoAlphaBlendsInLinearLight) {
    flat(u8, {0, 0, 0, 51}).write_to_file("in.png");
    const double grey = 255 * to_encoded(0.8);
    EXPECT_THAT(pixel_at(run("in.png", "o.png", {"--channels=3"})), is_near(Samples(3, grey), 0.6));
    EXPECT_THAT(pixel_at(run("in.png", "o.pgm")), is_near({grey}, 0.6));
    EXPECT_EQ(pixel_at(run("in.png", "o.png", {"--channels=3", "--raw"})), Samples(3, 0));
}

TEST_F(Alpha, FlattenChoosesAnotherBackground) {
    EXPECT_EQ(pixel_at(run(case_file("cutout.png"), "o.png", {"flatten", "background=0,0,0"})),
              Samples(3, 0));
}

TEST_F(Alpha, PremultipliedFilesAreReadAsPremultiplied) {
    EXPECT_THAT(pixel_at(run(case_file("half-white.exr"), "o.tif", {"--depth", "8"})),
                is_near({255, 255, 255, 128}, 0));
    EXPECT_THAT(pixel_at(run(case_file("assoc32.tif"), "o.tif")), is_near({1, 1, 1, 0.2}, 1e-6));
}

TEST_F(Alpha, ItIsPremultipliedForAFormatThatWantsThat) {
    const VImage straight = flat(f32, {1, 0.5, 0.25, 0.5});
    straight.write_to_file("in.tif");
    ASSERT_EQ(polyglaze({"run", "in.tif", "o.exr"}).status, 0);
    EXPECT_TRUE(same_image(run("o.exr", "back.tif"), straight));
}

TEST_F(Alpha, AnOpaqueFileGetsNoAlphaOrAnAlphaOfOne) {
    // libvips 8.14 reads no TIFF of half floats.
    const VImage result = run(case_file("opaque.exr"), "o.tif", {"--depth=32"});
    EXPECT_TRUE(result.bands() == 3 || result[3].max() == 1);
}

TEST_F(Alpha, ABandIsNotWeighted) {
    EXPECT_EQ(pixel_at(run(case_file("infrared.tif"), "o.tif", {"blur"})),
              (Samples{200, 100, 50, 0}));
    expect_run_usage_error("is not alpha", "o.tif", "still-a-band.png");
}

TEST_F(Alpha, ABandIsLostOrMadeAlphaOnlyOnRequest) {
    const std::string infrared = case_file("infrared.tif");
    expect_run_usage_error("--channels", infrared, "o.png");
    expect_run_usage_error("--channels", infrared, "o.jpg");
    EXPECT_EQ(pixel_at(run(infrared, "o.png", {"--channels=3"})), (Samples{200, 100, 50}));
    EXPECT_EQ(pixel_at(run(infrared, "o.png", {"--channels=4"})), (Samples{200, 100, 50, 0}));
}

}  // namespace
}  // namespace cli_test
