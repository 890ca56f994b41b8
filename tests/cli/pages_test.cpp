// Files with several frames or pages.

#include <algorithm>

#include "pixels.hpp"
#include "support.hpp"

namespace cli_test {
namespace {

using namespace pixels;
using testing::ElementsAre;

class Pages : public CommandLine {
protected:
    void SetUp() override {
        CommandLine::SetUp();
        fs::copy_file(case_file("three-frames.gif"), "frames.gif");
        write_file("multiply.glsl", multiply_source);
    }

    /// The colors of all pages, stacked vertically.
    static VImage all_pages(const std::string& name) {
        const VImage pages = VImage::new_from_file(name.c_str(), VImage::option()->set("n", -1));
        return pages.extract_band(0, VImage::option()->set("n", std::min(pages.bands(), 3)))
            .copy_memory();
    }

    /// Each page is one pixel.
    static void write_stack(const std::string& name, VipsBandFormat type, const Samples& values) {
        VImage stack = make_image(1, 1, type, values).copy();
        stack.set(VIPS_META_PAGE_HEIGHT, 1);
        stack.write_to_file(name.c_str());
    }
};

TEST_F(Pages, EveryFrameGoesThroughTheStepsWithItsDuration) {
    for (const std::string out : {"o.gif", "o.webp", "frames.gif"}) {
        SCOPED_TRACE(out);
        run("frames.gif", out, {"invert"});
        const VImage frames = all_pages(out);
        ASSERT_EQ(frames.height(), 3 * 8);
        EXPECT_THAT(frames.get_array_int("delay"), ElementsAre(100, 200, 300));
        EXPECT_EQ(frames.get_int("loop"), 0);
        EXPECT_THAT(pixel_at(frames, 0, 0), is_near({0, 255, 255}, 4));
        EXPECT_THAT(pixel_at(frames, 0, 8), is_near({255, 0, 255}, 4));
        EXPECT_THAT(pixel_at(frames, 0, 16), is_near({255, 255, 0}, 4));
    }
}

TEST_F(Pages, AFormatThatHoldsOneNeedsThePageToBeChosen) {
    for (const char* out : {"o.jpg", "o.png", "o.ppm", "o.bmp"}) {
        expect_run_usage_error("--page", "frames.gif", out);
    }
    expect_run_usage_error("its last is 2", "frames.gif", "o.jpg", {"--page=3"});
    EXPECT_THAT(pixel_at(run("frames.gif", "o.jpg", {"--page", "1"})), is_near({0, 255, 0}, 2));
}

TEST_F(Pages, AStackIsKeptInPlace) {
    write_stack("stack.tif", u16, {10, 20, 30, 40, 50});
    run("stack.tif", "stack.tif");
    EXPECT_THAT(samples_of(all_pages("stack.tif")), ElementsAre(10, 20, 30, 40, 50));
}

TEST_F(Pages, FramesBecomePagesAndPagesFrames) {
    run("frames.gif", "o.tif");
    run("o.tif", "o.gif");
    EXPECT_TRUE(same_image(all_pages("o.gif"), all_pages("frames.gif")));
}

TEST_F(Pages, AFurtherInputServesEveryPageOrPairsUp) {
    write_stack("stack.tif", u16, {1000, 2000, 3000});
    write_stack("one.tif", u8, {51});
    write_stack("two.tif", u8, {51, 102});
    write_stack("three.tif", u8, {51, 102, 0});
    const auto times = [this](const Words& mask) {
        run("stack.tif", "o.tif", joined({"multiply.glsl"}, mask));
        return samples_of(all_pages("o.tif"));
    };
    EXPECT_THAT(times({"mask=one.tif"}), ElementsAre(200, 400, 600));
    EXPECT_THAT(times({"mask=three.tif"}), ElementsAre(200, 800, 0));
    EXPECT_THAT(times({"mask=two.tif", "--page=1"}), ElementsAre(800));
    expect_run_usage_error("--page", "stack.tif", "no.tif", {"multiply.glsl", "mask=two.tif"});
    expect_run_usage_error("--page", "one.tif", "no.tif", {"multiply.glsl", "mask=two.tif"});
}

TEST_F(Pages, ALaterPageThatIsDamagedLeavesTheOutputAsItWas) {
    VImage frames = noise(60, 180, 3).copy();
    frames.set(VIPS_META_PAGE_HEIGHT, 60);
    frames.write_to_file("pages.tif");
    run("pages.tif", "cut.gif");
    fs::resize_file("cut.gif", fs::file_size("cut.gif") - 500);
    write_file("o.gif", "precious");
    EXPECT_EQ(polyglaze({"run", "cut.gif", "o.gif"}).status, 1);
    EXPECT_EQ(read_file("o.gif"), "precious");
}

}  // namespace
}  // namespace cli_test
