// Wrong filters and wrong calls are refused with a message that helps. None of this needs a device.

#include <cmath>
#include <tuple>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

const std::string identity = "vec4 mainColor(vec4 c) { return c; }\n";
const std::string copy = "vec4 mainPixel(ivec2 p) { return src(p); }\n";
const std::string mistake = "vec4 mainColor(vec4 c) { return missing; }\n";

testing::AssertionResult is_invalid(const std::string& source,
                                    const std::vector<std::string>& words) {
    return raises([&] { Filter::from_source(source, "mine.glsl"); }, {ErrorCode::invalid_filter},
                  words);
}

/// Whether a feature is refused by its name.
testing::AssertionResult is_refused(const std::string& name, const std::string& declarations,
                                    const std::string& statement) {
    const std::string source =
        declarations + "\nvec4 mainColor(vec4 c) { " + statement + " return c; }\n";
    return raises([&] { Filter::from_source(source, "mine.glsl"); },
                  {ErrorCode::unsupported, ErrorCode::invalid_filter}, {"mine.glsl", name});
}

testing::AssertionResult is_invalid_argument(const std::function<void()>& call,
                                             const std::vector<std::string>& words = {}) {
    return raises(call, {ErrorCode::invalid_argument}, words);
}

testing::AssertionResult are_wrong_arguments(const std::vector<Argument>& arguments,
                                             const std::vector<std::string>& words) {
    static const Filter filter = Filter::from_source(R"(
        #pragma range(amount, 0, 10)
        uniform float amount = 1.0;
        uniform vec3 tint;
        uniform int count;
        uniform uint seed;
        uniform bool flag;
        vec4 mainColor(vec4 c) { return flag ? c * amount : vec4(tint, count + seed); })");
    const Bitmap source({2, 2}, rgba8);
    return is_invalid_argument([&] { std::ignore = source.image().apply(filter, arguments); },
                               words);
}

TEST(FilterErrors, GiveTheFileAndLine) {
    EXPECT_TRUE(is_invalid(mistake, {"mine.glsl:1:", "missing"}));
    EXPECT_TRUE(is_invalid("/* One,\n two,\n three. */\n" + mistake, {"mine.glsl:4:"}));
    EXPECT_TRUE(is_invalid("#define LONG 1 + \\\n 2\n" + mistake, {"mine.glsl:3:"}));
    EXPECT_TRUE(
        is_invalid("\xEF\xBB\xBF// Windows.\r\n\r\n" + mistake, {"mine.glsl:3:", "missing"}));
    EXPECT_TRUE(is_invalid("\n#error Not yet\n" + identity, {"mine.glsl:2:", "Not yet"}));
    EXPECT_TRUE(is_invalid("\nvec4 mainColor(vec4 c) { return c }\n", {"mine.glsl:2:"}));
}

TEST(FilterErrors, GiveTheLineInALaterStage) {
    const std::string first = "#pragma stage(first)\n#pragma input(src, 1)\n" + copy;
    EXPECT_TRUE(
        is_invalid(first + "#pragma stage(second)\n" + mistake, {"mine.glsl:5:", "missing"}));
}

TEST(FilterErrors, GiveTheLineOfAPragmasExpression) {
    EXPECT_TRUE(is_invalid("\n#pragma input(src, missing)\n" + copy, {"mine.glsl:2:", "missing"}));
    EXPECT_TRUE(is_invalid("#pragma input(src)\n\n#pragma size(1, missing)\n" + copy,
                           {"mine.glsl:3:", "missing"}));
    EXPECT_TRUE(is_invalid("\n#pragma use(soft = blur(src, sigma = missing))\n",
                           {"mine.glsl:2:", "missing"}));
}

TEST(FilterErrors, GiveTheLineInAUsedFile) {
    const ScratchFolder folder;
    folder.write("inner.glsl", "\n\n" + mistake);
    const auto outer = folder.write("outer.glsl", "#pragma use(result = inner(src))\n");
    EXPECT_TRUE(raises([&] { Filter::from_file(outer); }, {ErrorCode::invalid_filter},
                       {"inner.glsl:3:", "missing"}));
}

TEST(FilterErrors, AFileThatUsesItselfIsRefused) {
    const ScratchFolder folder;
    const auto file = folder.write("endless.glsl", "#pragma use(result = endless(src))\n");
    EXPECT_TRUE(raises([&] { Filter::from_file(file); },
                       {ErrorCode::invalid_filter, ErrorCode::limit_exceeded}, {"endless"}));
}

TEST(FilterErrors, AMissingFileIsNamed) {
    const ScratchFolder folder;
    EXPECT_TRUE(raises([&] { Filter::from_file(folder.path() / "absent.glsl"); }, {ErrorCode::io},
                       {"absent.glsl"}));
}

TEST(FilterErrors, WrongPragmasAreExplained) {
    for (const auto& [pragma, word] : std::vector<std::pair<std::string, std::string>>{
             {"sharpen(3)", "sharpen"},
             {"space(cmyk)", "space(encoded)"},
             {"alpha(sideways)", "alpha(premultiplied)"},
             {"adds(depth)", "adds(alpha)"},
             {"range(nothing, 0, 1)", "nothing"},
             {"data(nothing)", "nothing"},
             {"use(soft = blurr(c))", "blurr"},
             {"use(soft = blur(c, sigmaa = 1))", "sigmaa"},
             {"space(encoded", ""},
             {"gives(light)", "gives(data)"},
             {"map(c, mat3(1))", "after input"},
             {"choices(nothing, a, b)", "nothing"},
             {"optional(nothing)", "nothing"},
             {"derive(nothing = 1)", "nothing"},
             {"require(nothing > 1)", "nothing"},
             {"adds(alpha = nothing)", "nothing"},
             {"colors(nothing)", "nothing"},
         }) {
        std::string source = "\n#pragma ";
        source.append(pragma).append("\n").append(identity);
        EXPECT_TRUE(is_invalid(source, {"mine.glsl:2:", word})) << pragma;
    }
}

TEST(FilterErrors, InactivePragmasAndGlslsOwnAreIgnored) {
    const Filter filter = Filter::from_source(R"(
        // #pragma nonsense
        /*
        #pragma input(ghost)
        */
        #if 0
        #pragma input(phantom)
        #pragma nonsense
        #endif
        #pragma optimize(on)
        #pragma debug(off)
        #pragma STDGL invariant(all)
        #pragma input(src, 0)
        vec4 mainPixel(ivec2 p) { return src(p); })");
    EXPECT_EQ(filter.inputs(), std::vector<std::string>{"src"});
}

TEST(FilterErrors, TheShapeOfAFilterIsChecked) {
    EXPECT_TRUE(is_invalid("", {"mine.glsl", "mainColor", "mainPixel"}));
    EXPECT_TRUE(is_invalid("#version 450\n" + identity, {"mine.glsl:1:", "version"}));
    EXPECT_TRUE(is_invalid(identity + "void main() {}\n", {"mine.glsl", "main"}));
    EXPECT_TRUE(
        is_invalid("float mainColor(vec4 c) { return c.r; }\n", {"mine.glsl", "mainColor"}));
    EXPECT_TRUE(is_invalid("\nfloat pgz_mine = 1.0;\n" + identity, {"mine.glsl:2:", "pgz_"}));
}

TEST(FilterErrors, ASourceOverTheLimitIsRefused) {
    EXPECT_TRUE(raises([] { Filter::from_source(std::string(1 << 20, ' ') + identity); },
                       {ErrorCode::limit_exceeded}));
}

TEST(FilterErrors, UnsupportedFeaturesAreRefusedByName) {
    EXPECT_TRUE(is_refused("sampler", "uniform sampler2D t;", "c = texelFetch(t, ivec2(0), 0);"));
    EXPECT_TRUE(
        is_refused("image", "layout(rgba8) uniform image2D t;", "c = imageLoad(t, ivec2(0));"));
    EXPECT_TRUE(is_refused("block", "uniform Values { vec4 k; };", "c = k;"));
    EXPECT_TRUE(is_refused("buffer", "buffer Values { vec4 k; };", "c = k;"));
    EXPECT_TRUE(is_refused("struct", "struct S { vec4 k; }; uniform S s;", "c = s.k;"));
    EXPECT_TRUE(is_refused("double", "uniform double k;", "c.r = float(k);"));
    EXPECT_TRUE(is_refused("shared", "shared vec4 k;", "c = k;"));
    EXPECT_TRUE(is_refused("barrier", "", "barrier();"));
    EXPECT_TRUE(is_refused("barrier", "", "memoryBarrier();"));
    EXPECT_TRUE(is_refused("atomic", "int k;", "atomicAdd(k, 1);"));
    EXPECT_TRUE(is_refused("atomic", "layout(binding = 0) uniform atomic_uint k;",
                           "atomicCounterIncrement(k);"));
    EXPECT_TRUE(is_refused("dFdx", "", "c = dFdx(c);"));
    EXPECT_TRUE(is_refused("fwidth", "", "c = fwidth(c);"));
    EXPECT_TRUE(is_refused("discard", "", "if (c.a == 0.0) discard;"));
    EXPECT_TRUE(is_refused("gl_FragCoord", "", "c = gl_FragCoord;"));
    EXPECT_TRUE(is_refused("gl_GlobalInvocationID", "", "c.rgb = vec3(gl_GlobalInvocationID);"));
    EXPECT_TRUE(is_refused("recurs", "float f(float x) { return x < 1.0 ? x : f(x / 2.0); }",
                           "c.r = f(c.r);"));
}

TEST(CallErrors, MisspelledNamesGetASuggestion) {
    EXPECT_TRUE(is_invalid_argument([] { Filter::builtin("unshrap"); }, {"unshrap", "unsharp"}));
    EXPECT_TRUE(are_wrong_arguments({{"amuont", 1}}, {"amuont", "amount"}));
}

TEST(CallErrors, WrongValuesAreRefused) {
    EXPECT_TRUE(are_wrong_arguments({{"tint", {1, 2}}}, {"tint", "3"}));
    EXPECT_TRUE(are_wrong_arguments({{"amount", {1, 2}}}, {"amount"}));
    EXPECT_TRUE(are_wrong_arguments({{"amount", 10.5}}, {"amount", "10"}));
    EXPECT_TRUE(are_wrong_arguments({{"amount", -0.1}}, {"amount"}));
    EXPECT_TRUE(are_wrong_arguments({{"amount", NAN}}, {"amount"}));
    EXPECT_TRUE(are_wrong_arguments({{"tint", {0, NAN, 0}}}, {"tint"}));
    EXPECT_TRUE(are_wrong_arguments({{"count", 1.5}}, {"count"}));
    EXPECT_TRUE(are_wrong_arguments({{"count", 3e9}}, {"count"}));
    EXPECT_TRUE(are_wrong_arguments({{"seed", -1}}, {"seed"}));
    EXPECT_TRUE(are_wrong_arguments({{"flag", 2}}, {"flag"}));
}

TEST(CallErrors, ImagesAndNumbersAreNotInterchangeable) {
    const Bitmap source({2, 2}, rgba8);
    const Image image = source.image();
    const Filter masked =
        Filter::from_source("vec4 mainColor(vec4 c, vec4 mask) { return c * mask; }");
    EXPECT_TRUE(is_invalid_argument([&] { std::ignore = image.apply(masked); }, {"mask"}));
    EXPECT_TRUE(is_invalid_argument(
        [&] {
            std::ignore = image.apply(masked, {{"mask", 1}});
        },
        {"mask"}));
    EXPECT_TRUE(are_wrong_arguments({{"amount", image}}, {"amount"}));
}

TEST(CallErrors, ASizeOrReachBeyondTheLimitsIsRefused) {
    const Filter filter = Filter::from_source(R"(
        #pragma input(src, reach)
        #pragma size(width, 1)
        uniform float reach, width = 1.0;
        vec4 mainPixel(ivec2 p) { return src(p); })");
    const Bitmap source({2, 2}, rgba8);
    for (const Argument& argument : {Argument{"reach", 2e6}, {"width", 2e7}, {"width", 0}}) {
        EXPECT_TRUE(raises([&] { std::ignore = source.image().apply(filter, {argument}); },
                           {ErrorCode::invalid_argument, ErrorCode::limit_exceeded}));
    }
}

TEST(CallErrors, WrongViewsAreRefused) {
    Bitmap pixels({4, 4}, rgba8);
    void* data = pixels.view().data;
    const std::vector<std::pair<std::string, ImageView>> views{
        {"no data", {nullptr, 4, 4}},
        {"no width", {data, 0, 4}},
        {"negative height", {data, 4, -4}},
        {"no channels", {data, 4, 4, {SampleType::u8, 0}}},
        {"five channels", {data, 4, 4, {SampleType::u8, 5}}},
    };
    for (const auto& named : views) {
        EXPECT_TRUE(is_invalid_argument([&] { std::ignore = Image(named.second); })) << named.first;
        EXPECT_TRUE(is_invalid_argument([&] { pixels.image().render(named.second); }))
            << named.first;
    }
    EXPECT_TRUE(is_invalid_argument([&] { pixels.image().render({data, 4, 3}); }));
    EXPECT_TRUE(raises(
        [&] {
            std::ignore = Image({data, 16'777'217, 1});
        },
        {ErrorCode::invalid_argument, ErrorCode::limit_exceeded}));
}

}  // namespace
}  // namespace polyglaze::test
