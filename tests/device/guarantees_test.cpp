// What the guide defines beyond GLSL, and what must not depend on how a graph is run.

#include <array>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using Guarantees = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Guarantees);

TEST_P(Guarantees, VariablesThatWereNeverSetAreZeroAtEveryPixel) {
    const Filter filter = Filter::from_source(R"(
        #pragma input(src, 1)
        float calls;
        vec4 mainPixel(ivec2 p) {
            float sum, flag, bins[200];
            for (int i = 0; i < 2; ++i) sum += src(p).r;
            if (src(p).r > 0.5) flag = 1.0;
            int bin = int(src(p).g * 199.0);
            bins[bin] += 1.0;
            return vec4(sum, flag, bins[bin], ++calls);
        })");
    const Bitmap source = Bitmap::noise({70, 40}, data32f);
    Bitmap expected(source.size(), data32f);
    for (int y = 0; y < 40; ++y) {
        for (int x = 0; x < 70; ++x) {
            expected.set(x, y, 0, 2 * source.get(x, y, 0));
            expected.set(x, y, 1, source.get(x, y, 0) > 0.5 ? 1 : 0);
            expected.set(x, y, 2, 1);
            expected.set(x, y, 3, 1);
        }
    }
    EXPECT_TRUE(same_bytes(render(source.image().apply(filter), data32f), expected));
}

// SPIR-V lists `default` first, wherever it stands.
TEST_P(Guarantees, ACaseFallsThroughIntoDefault) {
    const Filter filter = Filter::from_source(R"(
        vec4 mainColor(vec4 c) {
            float bins[4];
            int k = int(c.r * 3.99);
            switch (k) {
                case 0: bins[k] += 1.0;
                case 1: if (c.g > 2.0) break; bins[k] += 2.0;
                default: bins[k] += 4.0; break;
                case 2: bins[k] += 8.0;
            }
            return vec4(bins[k]);
        })");
    const Bitmap source = Bitmap::noise({64, 1}, data32f);
    const Bitmap result = render(source.image().apply(filter), data32f);
    for (int x = 0; x < 64; ++x) {
        const auto k = static_cast<std::size_t>(source.get(x, 0, 0) * 3.99);
        EXPECT_EQ(result.get(x, 0, 0), (std::array{7, 6, 8, 4}.at(k))) << k;
    }
}

TEST_P(Guarantees, AMaskMeansTheSameAfterItWasKeptOnTheDevice) {
    const Filter show = Filter::from_source(R"(
        #pragma data(mask)
        vec4 mainColor(vec4 c, vec4 mask) { return mask; })");
    const Bitmap mask = Bitmap::noise({9, 5}, grey8);
    const Image kept = mask.image().render_to_device(on_device());
    EXPECT_EQ(kept.format(), mask.image().format());
    EXPECT_TRUE(same_bytes(render(kept.apply(show, {{"mask", kept}}), grey8),
                           render(mask.image().apply(show, {{"mask", mask.image()}}), grey8)));
}

TEST_P(Guarantees, PreciseIsHonoredOrDeclined) {
    // Fused with the subtraction, the square would keep its last bits.
    const Filter filter = Filter::from_source(R"(
        vec4 mainColor(vec4 c) { precise float rest = c.r * c.r - c.g; return vec4(rest); })");
    Bitmap source({1, 1}, data32f);
    source.set(0, 0, 0, 1 + 0x1p-15);
    source.set(0, 0, 1, 1 + 0x1p-14);
    const auto check = [&] {
        EXPECT_EQ(render(source.image().apply(filter), data32f).get(0, 0, 0), 0);
    };
    const DeviceInfo& device = GetParam().info();
    if (device.api == "opencl" || device.api == "vulkan" || device.limits.doubles ||
        (device.api == "gl-compute" && device.name.ends_with("ES 3.2"))) {
        check();
    } else {
        EXPECT_TRUE(raises(check, {ErrorCode::unsupported}, {"precise"}));
    }
}

TEST(Guide, AUseDoesNotTakeThePlaceOfTheFirstInput) {
    const Filter feathered = Filter::from_source(R"(
        #pragma use(soft = blur(mask))
        vec4 mainColor(vec4 src, vec4 soft) { return src * soft.r; })");
    EXPECT_EQ(feathered.inputs(), (std::vector<std::string>{"src", "mask"}));
}

TEST(Guide, ARangeIsConstantAndHoldsTheDefault) {
    const auto refuses = [](const std::string& declarations, const std::string& word) {
        const std::string source = declarations + "\nvec4 mainColor(vec4 c) { return k * c; }";
        return raises([&] { Filter::from_source(source); }, {ErrorCode::invalid_filter},
                      {":1:", word});
    };
    EXPECT_TRUE(refuses("#pragma range(k, 0, top)\nuniform float k, top = 3.0;", "constant"));
    EXPECT_TRUE(refuses("#pragma range(k, 1, 5)\nuniform float k;", "default"));
    EXPECT_TRUE(refuses("uniform\u00a0float k;", "ASCII"));
}

TEST(Guide, FusionNeverTakesAChainPastTheLimits) {
    const Filter large = Filter::from_source(R"(
        vec4 mainColor(vec4 c) {
            float bins[10000];
            bins[int(c.r * 9999.0)] = 1.0;
            return vec4(bins[int(c.g * 9999.0)]);
        })");
    const Bitmap source({1, 1}, data32f);
    EXPECT_NE(generated_code(source.image().apply(large).apply(large), "opencl").find("Pass 2"),
              std::string::npos);
}

TEST(Guide, ATableIsWrittenOnceHoweverOftenItIsRead) {
    const Filter curve = Filter::from_source(R"(
        const float table[4] = float[](0.0, 0.3125, 0.5, 1.0);
        float look_up(float x) { return table[int(x * 3.0)]; }
        vec4 mainColor(vec4 c) { return vec4(look_up(c.r), look_up(c.g), table[int(c.b)], 1); })");
    const Bitmap source({1, 1}, data32f);
    const std::string code = generated_code(source.image().apply(curve), "opencl");
    ASSERT_NE(code.find("0.3125f"), std::string::npos);
    EXPECT_EQ(code.find("0.3125f"), code.rfind("0.3125f"));
}

}  // namespace
}  // namespace polyglaze::test
