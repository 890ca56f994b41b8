// A NaN marks a missing measurement. It must spread only to pixels that give it some weight.

#include <cmath>

#include "support.hpp"

namespace polyglaze::test {
namespace {

constexpr PixelFormat depth32f{SampleType::f32, 1};

class NotANumber : public FilterTest {
protected:
    NotANumber() { source_.set(5, 5, 0, NAN); }

    int count_after(std::string_view filter, const Arguments& arguments) {
        const Bitmap result = render(source_.image().apply(filter, arguments), depth32f);
        int count = 0;
        for (int y = 0; y < result.size().height; ++y) {
            for (int x = 0; x < result.size().width; ++x) {
                count += std::isnan(result.get(x, y, 0)) ? 1 : 0;
            }
        }
        return count;
    }

private:
    Bitmap source_ = Bitmap::noise({12, 12}, depth32f);
};
POLYGLAZE_DEVICE_SUITE(NotANumber);

TEST_P(NotANumber, AShiftByWholePixelsMovesIt) {
    for (const char* method : {"linear", "cubic"}) {
        EXPECT_EQ(count_after("affine", {{"matrix", {1, 0, 0, 1, 2, 0}}, {"method", method}}), 1)
            << method;
    }
}

TEST_P(NotANumber, ResizingSpreadsItOnlyUnderTheKernel) {
    EXPECT_EQ(count_after("resize", {{"scale", 0.5}, {"method", "area"}}), 1);
    EXPECT_EQ(count_after("resize", {{"scale", 3}, {"method", "linear"}}), 5 * 5);
    // Of the 17 pixels within three lobes, four lie on the kernel's zeros.
    EXPECT_EQ(count_after("resize", {{"width", 36}, {"height", 12}}), 13);
}

TEST_P(NotANumber, AZeroInAConvolutionLeavesItOut) {
    EXPECT_EQ(count_after("convolve", {{"weights", {0, 1, 0, 1, -4, 1, 0, 1, 0}}}), 5);
}

TEST_P(NotANumber, AnOpaqueOverlayHidesIt) {
    const Bitmap patch = Bitmap::noise({8, 8}, depth32f);
    EXPECT_EQ(count_after("composite", {{"overlay", patch.image()}}), 0);
}

TEST_P(NotANumber, ATransparentPixelHidesIt) {
    Bitmap cutout = Bitmap::noise({5, 3}, rgba32f);
    cutout.set(2, 1, 0, NAN);
    cutout.set(2, 1, 3, 0);
    EXPECT_FALSE(std::isnan(render(cutout.image().apply("box"), rgba32f).get(1, 1, 0)));
}

}  // namespace
}  // namespace polyglaze::test
