// The steps and options of `run`.

#include <fcntl.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "support.hpp"

namespace cli_test {
namespace {

using testing::ContainsRegex;

constexpr const char* swap_tint_source = R"(
uniform vec3 tint = vec3(1.0);
uniform bool swap = false;
vec4 mainColor(vec4 c) { return vec4((swap ? c.bgr : c.rgb) * tint, c.a); }
)";

constexpr const char* negative_cube =
    "LUT_3D_SIZE 2\n1 1 1\n0 1 1\n1 0 1\n0 0 1\n1 1 0\n0 1 0\n1 0 0\n0 0 0\n";

class Steps : public CommandLine {
protected:
    void SetUp() override {
        CommandLine::SetUp();
        pixel({200, 100, 40}).write_to_file("in.png");
        noise(150, 90, 3).write_to_file("noise.png");
        write_file("tint.glsl", swap_tint_source);
    }

    static VImage pixel(const Samples& rgb) { return make_image(1, 3, VIPS_FORMAT_UCHAR, rgb); }

    /// An 8-bit value after its light has been multiplied.
    static double times(double value, double factor) {
        return std::round(255 * to_encoded(to_linear(value / 255) * factor));
    }
};

TEST_F(Steps, RunInOrderInLinearLight) {
    const double y = 0.2126 * to_linear(200 / 255.0) * 0.5 + 0.7152 * to_linear(100 / 255.0);
    const double grey = std::round(255 * to_encoded(y));
    EXPECT_TRUE(same_image(
        run("in.png", "out.png", {"tint.glsl", "tint=0.5,1,0", "saturation", "amount=0"}),
        pixel({grey, grey, grey}), 1));
}

TEST_F(Steps, TakeSignsAndExponents) {
    const VImage halved = pixel({times(200, 0.5), times(100, 0.5), times(40, 0.5)});
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"exposure", "stops=-10e-1"}), halved, 1));
    EXPECT_TRUE(
        same_image(run("in.png", "out.png", {"tint.glsl", "tint=+.5,0.5,5E-1"}), halved, 1));
}

TEST_F(Steps, TakeBooleansInBothSpellings) {
    for (const char* yes : {"swap=true", "swap=1"}) {
        EXPECT_TRUE(
            same_image(run("in.png", "out.png", {"tint.glsl", yes}), pixel({40, 100, 200})));
    }
    for (const char* no : {"swap=false", "swap=0"}) {
        EXPECT_TRUE(same_image(run("in.png", "out.png", {"tint.glsl", no}), pixel({200, 100, 40})));
    }
}

TEST_F(Steps, SeeStoredValuesWhenRaw) {
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"tint.glsl", "--raw", "tint=0.5,0.5,0.5"}),
                           pixel({100, 50, 20})));
}

TEST_F(Steps, TakeFurtherInputs) {
    write_file("multiply.glsl", multiply_source);
    make_image(1, 1, VIPS_FORMAT_UCHAR, {51}).write_to_file("a=b, c.png");
    const Words step{"multiply.glsl", "mask=a=b, c.png"};
    const double light = to_linear(0.2);
    EXPECT_TRUE(same_image(run("in.png", "out.png", step),
                           pixel({times(200, light), times(100, light), times(40, light)}), 1));
    EXPECT_TRUE(
        same_image(run("in.png", "out.png", {"--raw", step[0], step[1]}), pixel({40, 20, 8})));
}

TEST_F(Steps, TakeChoicesByNameAndOptionalParameters) {
    write_file("pick.glsl", pick_source);
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"pick.glsl"}), pixel({100, 100, 100})));
    EXPECT_TRUE(same_image(run("in.png", "out.png", {"pick.glsl", "channel=blue", "red=1"}),
                           pixel({255, 40, 40})));
}

TEST_F(Steps, TakeATableFromACubeFile) {
    write_file("negative.CUBE", negative_cube);
    const Words step{"lut", "table=negative.CUBE"};
    EXPECT_TRUE(same_image(run("in.png", "out.png", step), pixel({55, 155, 215})));

    write_file("frame", "\x01\x02\x03");
    const Outcome outcome = execute(joined(
        {"sh", "-c", R"("$0" stream --size 1x1 --format rgb24 "$@" < frame)", POLYGLAZE_PROGRAM},
        step));
    EXPECT_EQ(outcome.out, "\xFE\xFD\xFC") << outcome;
    EXPECT_EQ(polyglaze(joined({"compile"}, step)).status, 0);
}

TEST_F(Steps, TakeACubeFileWithAShaperOrVideoRange) {
    const std::string grey = case_file("grey.ppm");
    EXPECT_TRUE(same_image(run(grey, "o.tif", {"lut", "table=" + case_file("shaper.cube")}),
                           pixel({51, 51, 51})));
    EXPECT_TRUE(same_image(run(grey, "o.tif", {"lut", "table=" + case_file("video-range.cube")}),
                           pixel({102, 102, 102})));
}

TEST_F(Steps, ResizingColorDoesNotRing) {
    EXPECT_GE(run(case_file("white-on-grey.png"), "o.png", {"resize", "scale=0.4"}).min(), 55);
}

TEST_F(Steps, AWeightOfZeroSpreadsNoNan) {
    const Samples moved = samples_of(
        run(case_file("one-nan.tif"), "o.tif", {"affine", "matrix=1,0,0,1,2,0", "outside=edge"}));
    EXPECT_EQ(std::ranges::count_if(moved, [](double value) { return std::isnan(value); }), 1);
}

TEST_F(Steps, CanAddAlphaAndChangeTheSize) {
    write_file("grow.glsl", R"(
#pragma adds(alpha)
#pragma input(src)
#pragma size(src_size.x * 2, src_size.y)
vec4 mainPixel(ivec2 p) { return vec4(src(p / 2).rgb, float(p.x)); }
)");
    EXPECT_TRUE(
        same_image(run("in.png", "out.png", {"grow.glsl"}),
                   make_image(2, 4, VIPS_FORMAT_UCHAR, {200, 100, 40, 0, 200, 100, 40, 255})));
}

TEST_F(Steps, LoadAFileWithAnyNameAsEditorsSaveIt) {
    fs::create_directory("my filters");
    write_file("my filters/a=b.GLSL",
               "\xEF\xBB\xBF// Swaps.\r\nvec4 mainColor(vec4 c) {\r\n\treturn c.gbra;\r\n}\r\n");
    EXPECT_TRUE(
        same_image(run("in.png", "out.png", {"my filters/a=b.GLSL"}), pixel({100, 40, 200})));
}

TEST_F(Steps, GiveTheSameBytesWithAnyTilingAndOptionsAnywhere) {
    use_default_device();
    const VImage whole = run("noise.png", "whole.png", {"blur", "sigma=2"});
    ASSERT_LT(whole.deviate(), read_image("noise.png").deviate() / 4);
    EXPECT_TRUE(
        same_image(run("noise.png", "out.png", {"blur", "--tile", "32", "sigma=2"}), whole));
    EXPECT_TRUE(same_image(
        run("noise.png", "out.png", {"--memory-limit", "1.5M", "blur", "sigma=2", "--device=auto"}),
        whole));
}

TEST_F(Steps, TileAndMemoryLimitReachTheLibrary) {
    use_default_device();
    noise(1000, 600, 3).write_to_file("large.tif");
    const auto tiles = [this](const std::string& option) {
        const std::string explanation =
            polyglaze({"run", "large.tif", "out.tif", "--explain", option, "blur", "sigma=2"}).err;
        const std::string label = "\ntiles: ";
        return std::stoi(explanation.substr(explanation.find(label) + label.size()));
    };
    const int unlimited = tiles("--memory-limit=4G");
    EXPECT_GT(tiles("--memory-limit=512k"), unlimited);
    EXPECT_EQ(tiles("--tile=200"), 5 * 3);
}

TEST_F(Steps, CheckReportsAReadBeyondTheReach) {
    write_file("far.glsl", R"(#pragma input(src, 1)
        vec4 mainPixel(ivec2 p) { return src(p + ivec2(p.x == 7 && src(p).a > 0.0 ? 4 : 1, 0)); })");
    EXPECT_EQ(polyglaze({"run", "noise.png", "out.png", "far.glsl"}).status, 0);
    const std::string message =
        "far.glsl:1: for the pixel (7, 0), the filter reads 'src' at the offset (4, 0), beyond its "
        "reach of (1, 1)";
    const Outcome outcome = polyglaze({"run", "noise.png", "checked.png", "--check", "far.glsl"});
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists("checked.png"));
}

TEST_F(Steps, RunOnGlAndTakeCoarserIntermediatesOnRequest) {
    const Outcome outcome = polyglaze({"run", "noise.png", "out.png", "--device", "gl-fragment",
                                       "--intermediates", "8", "--explain", "blur"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, ContainsRegex("device: gl-fragment:0.*blur.across; reads rgba8"));
}

TEST_F(Steps, ExplainShowsThatASecondStartCompilesNothing) {
    use_default_device();
    const Words cache{"POLYGLAZE_CACHE_DIR=" + fs::absolute("cache").string()};
    const Outcome cold =
        polyglaze({"run", "in.png", "out.png", "--explain", "exposure", "stops=1"}, cache);
    EXPECT_EQ(cold.out, "");
    EXPECT_THAT(cold.err, HasSubstr("exposure"));
    EXPECT_THAT(cold.err, HasSubstr("native:"));
    EXPECT_THAT(cold.err,
                ContainsRegex("\nprograms compiled: [1-9]\nload: .*\nrender: .*\nsave: "));

    const Outcome warm =
        polyglaze({"run", "noise.png", "out.png", "--explain", "exposure", "stops=2"}, cache);
    EXPECT_THAT(warm.err, HasSubstr("\nprograms compiled: 0\n"));
}

TEST_F(Steps, TheDeviceOptionOverridesTheEnvironment) {
    const Words environment{"POLYGLAZE_DEVICE=absent"};
    EXPECT_EQ(polyglaze({"run", "in.png", "out.png", "exposure"}, environment).status, 1);
    for (const char* device : {"opencl:0", "all"}) {
        const Outcome outcome =
            polyglaze({"run", "in.png", "out.png", "--device", device, "exposure"}, environment);
        EXPECT_EQ(outcome.status, 0) << outcome;
    }
}

TEST_F(Steps, AnUnwritableTraceInTheEnvironmentIsReportedAndTheOutputKept) {
    run("in.png", "expected.png", {"invert"});
    const Outcome outcome =
        polyglaze({"run", "in.png", "out.png", "invert"}, {"POLYGLAZE_TRACE=absent/trace.json"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, ContainsRegex("POLYGLAZE_TRACE: .*absent/trace.json"));
    EXPECT_EQ(read_file("out.png"), read_file("expected.png"));
}

TEST_F(Steps, ATraceIsChromeJson) {
    use_default_device();
    run("in.png", "out.png", {"exposure", "--trace", "option.json"});
    polyglaze({"run", "in.png", "out.png", "exposure"}, {"POLYGLAZE_TRACE=environment.json"});
    for (const char* name : {"option.json", "environment.json"}) {
        const auto trace = nlohmann::json::parse(read_file(name));
        int spans = 0;
        for (const auto& event : trace.at("traceEvents")) {
            spans += event.at("ph") == "X" ? 1 : 0;
        }
        EXPECT_GT(spans, 0) << name;
    }
}

TEST_F(Steps, AProgressBarIsDrawnAndClearedOnATerminal) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    std::array<char, 256> buffer{};
    ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    ASSERT_EQ(ptsname_r(terminal, buffer.data(), buffer.size()), 0);

    const pid_t process = start(
        {POLYGLAZE_PROGRAM, "run", "noise.png", "out.png", "--tile=32", "exposure"}, buffer.data());
    std::string shown;
    for (ssize_t size = 0; (size = read(terminal, buffer.data(), buffer.size())) > 0;) {
        shown.append(buffer.data(), size);
    }
    close(terminal);

    EXPECT_EQ(finish(process).status, 0);
    EXPECT_THAT(shown, ContainsRegex("\rRendering \\[#+ +\\] +[0-9]+%"));
    EXPECT_THAT(shown, ContainsRegex("100%\r +\r$"));
    EXPECT_THAT(shown, Not(HasSubstr("\n")));
}

}  // namespace
}  // namespace cli_test
