// Wrong arguments are refused by name when a filter is applied, before any device is involved.

#include <cmath>
#include <limits>

#include "support.hpp"

namespace polyglaze::test {
namespace {

testing::AssertionResult refuses(std::string_view filter, const Arguments& arguments,
                                 std::vector<std::string> words, Size size = {8, 6}) {
    const Bitmap source(size, rgba8);
    words.emplace_back(filter);
    return raises([&] { static_cast<void>(source.image().apply(filter, arguments)); },
                  {ErrorCode::invalid_argument, ErrorCode::limit_exceeded}, words);
}

/// Gives every parameter of every built-in each of the values that are wrong for it.
void expect_all_refuse(const std::function<std::vector<double>(const Parameter&)>& wrong_values) {
    int refusals = 0;
    for (const std::string& name : Filter::builtin_names()) {
        const Filter filter = Filter::builtin(name);
        for (const Parameter& parameter : filter.parameters()) {
            for (const double value : wrong_values(parameter)) {
                const Argument wrong{parameter.name, std::vector(parameter.defaults.size(), value)};
                EXPECT_TRUE(refuses(name, {wrong}, {"'" + parameter.name + "'"}))
                    << name << " " << parameter.name << "=" << value;
                ++refusals;
            }
        }
    }
    EXPECT_GT(refusals, 50);
}

TEST(WrongArguments, NoParameterTakesNanOrInfinity) {
    using Limits = std::numeric_limits<double>;
    expect_all_refuse([](const Parameter&) {
        return std::vector{Limits::quiet_NaN(), Limits::infinity(), -1e300};
    });
}

TEST(WrongArguments, NoParameterTakesAValueBeyondItsRange) {
    expect_all_refuse([](const Parameter& parameter) {
        std::vector values{parameter.minimum - 1, parameter.maximum + 1};
        std::erase_if(values, [](double value) { return std::isinf(value); });
        return values;
    });
}

TEST(WrongArguments, SizesAndSpreadsHaveRanges) {
    for (const char* filter : {"blur", "unsharp", "bilateral"}) {
        EXPECT_TRUE(refuses(filter, {{"sigma", -1}}, {"'sigma'", "-1"}));
    }
    for (const char* filter : {"box", "median", "erode", "dilate", "bilateral"}) {
        EXPECT_TRUE(refuses(filter, {{"radius", -1}}, {"'radius'"}));
        EXPECT_TRUE(refuses(filter, {{"radius", 1.5}}, {"'radius'"}));
        EXPECT_TRUE(refuses(filter, {{"radius", 1001}}, {"'radius'"}));
    }
    for (const char* filter : {"crop", "resize", "warp", "affine", "perspective"}) {
        EXPECT_TRUE(refuses(filter, {{"width", 0}}, {"'width'"}));
        EXPECT_TRUE(refuses(filter, {{"height", 16777217}}, {"'height'", "16777216"}));
    }
    EXPECT_TRUE(refuses("resize", {{"scale", 0}}, {"'scale'"}));
    EXPECT_TRUE(refuses("gamma", {{"gamma", 0}}, {"'gamma'"}));
    EXPECT_TRUE(refuses("pad", {{"left", -1}}, {"'left'"}));
}

TEST(WrongArguments, AWrongChoicePointsToTheRightOnes) {
    EXPECT_TRUE(refuses("resize", {{"method", "bicubic"}}, {"'method'", "did you mean 'cubic'"}));
    EXPECT_TRUE(refuses("rotate", {{"method", "lanczos"}}, {"'method'", "nearest", "cubic"}));
    EXPECT_TRUE(refuses("convert", {{"to", "cmyk"}}, {"'to'", "cmyk", "lab"}));
    EXPECT_TRUE(refuses("convert", {{"to", "srgb"}}, {"the same", "from=lab"}));
    EXPECT_TRUE(refuses("pad", {{"color", {1, 0, 0, 1}}}, {"mode=constant"}));
    EXPECT_TRUE(refuses("box", {{"radius", "large"}}, {"'radius'"}));
}

TEST(WrongArguments, ACropMustLieInTheImage) {
    EXPECT_TRUE(refuses("crop", {{"x", 8}}, {"'x' is outside"}));
    EXPECT_TRUE(refuses("crop", {{"y", 6}}, {"'y' is outside"}));
    EXPECT_TRUE(refuses("crop", {{"x", 1}, {"width", 8}}, {"'width' reaches past"}));
    EXPECT_TRUE(refuses("crop", {{"y", 2}, {"height", 5}}, {"'height' reaches past"}));
}

TEST(WrongArguments, AResizeHasOneSizeWithinTheLimits) {
    EXPECT_TRUE(refuses("resize", {{"scale", 2}, {"width", 5}}, {"'scale'", "not both"}));
    EXPECT_TRUE(refuses("resize", {{"scale", 65536}}, {"'scale'", "16777216"}, {300, 1}));
    EXPECT_TRUE(refuses("resize", {{"height", 16777216}}, {"'height'", "16777216"}, {300, 1}));
    EXPECT_TRUE(refuses("resize", {{"width", 1}}, {"'width'", "10000"}, {10001, 1}));
}

TEST(WrongArguments, AWarpMustNotFlattenTheImage) {
    EXPECT_TRUE(refuses("affine", {{"matrix", {1, 2, 2, 4, 0, 0}}}, {"'matrix' flattens"}));
    EXPECT_TRUE(refuses("affine", {{"matrix", {1, 0, 0, 1}}}, {"'matrix'", "6"}));
    const Argument flat{"matrix", {1, 0, 0, 0, 1, 0, 1, 1, 0}};
    EXPECT_TRUE(refuses("perspective", {flat}, {"'matrix' flattens"}));
}

TEST(WrongArguments, CornersMustGoAroundAConvexShape) {
    const std::vector<std::string> message{"'corners' must be four points"};
    EXPECT_TRUE(refuses("perspective", {{"corners", {0, 0, 8, 0, 0, 6, 8, 6}}}, message));
    EXPECT_TRUE(refuses("perspective", {{"corners", {0, 0, 8, 0, 1, 1, 0, 6}}}, message));
    EXPECT_TRUE(refuses("perspective", {{"corners", {0, 0, 4, 0, 8, 0, 0, 6}}}, message));
    EXPECT_TRUE(refuses("perspective", {{"corners", {8, 0, 8, 6, 0, 6}}}, message));
    const Arguments both{{"corners", {0, 0, 8, 0, 8, 6, 0, 6}},
                         {"matrix", {1, 0, 0, 0, 1, 0, 0, 0, 1}}};
    EXPECT_TRUE(refuses("perspective", both, {"'matrix' or 'corners', not both"}));
}

TEST(WrongArguments, WeightsNeedAMiddleAndASum) {
    const Argument three{"weights", {1, 2, 1}};
    EXPECT_TRUE(refuses("convolve", {three}, {"'weights' must fill"}));
    EXPECT_TRUE(refuses("convolve", {three, {"width", 2}}, {"'weights' must fill"}));
    EXPECT_TRUE(refuses("convolve", {{"weights", {1, 1, 1, 1}}}, {"'weights' must fill"}));
    EXPECT_TRUE(refuses("convolve", {{"weights", 1}, {"down", 1}}, {"give 'weights', or else"}));
    EXPECT_TRUE(refuses("convolve", {{"across", {1, 1}}}, {"'across' takes an odd number"}));
    EXPECT_TRUE(refuses("convolve", {{"down", {1, 1}}}, {"'down' takes an odd number"}));
    EXPECT_TRUE(refuses("convolve", {{"across", std::vector(259, 1.0)}}, {"'across'", "257"}));
    EXPECT_TRUE(refuses("convolve", {{"down", {0, 0, 0}}}, {"'down'", "all zero"}));
    for (const std::vector<double>& balanced : {std::vector{-1.0, 0.0, 1.0}, {0.7, -0.9, 0.2}}) {
        EXPECT_TRUE(refuses("convolve", {{"across", balanced}, {"normalized", true}},
                            {"'across'", "'normalized'"}));
    }
}

TEST(WrongArguments, TonesMustRise) {
    EXPECT_TRUE(refuses("levels", {{"black", 0.5}, {"white", 0.5}}, {"'black' must be less"}));
    EXPECT_TRUE(refuses("curves", {{"points", {0.5, 0.5}}}, {"'points' takes two or more"}));
    EXPECT_TRUE(refuses("curves", {{"points", {0.5, 0, 0.5, 1}}}, {"'points'", "rise"}));
    EXPECT_TRUE(refuses("curves", {{"points", {0, 0, 1, 1, 2}}}, {"'points'"}));
}

TEST(WrongArguments, FurtherImagesMustBeGivenAndFit) {
    const Bitmap half({4, 3}, grey8);
    const Bitmap whole({8, 6}, grey8);
    EXPECT_TRUE(refuses("composite", {}, {"'overlay'"}));
    EXPECT_TRUE(refuses("mask", {{"mask", 0.5}}, {"'mask'"}));
    EXPECT_TRUE(refuses("lut", {{"table", whole.image()}}, {"'table' must come from a .cube"}));
    EXPECT_TRUE(refuses("from_nv12", {{"chroma", whole.image()}}, {"'chroma' must have half"}));
    EXPECT_TRUE(refuses("from_i420", {{"cb", whole.image()}, {"cr", half.image()}}, {"'cb' must"}));
    EXPECT_TRUE(refuses("from_i420", {{"cb", half.image()}, {"cr", whole.image()}}, {"'cr' must"}));
}

}  // namespace
}  // namespace polyglaze::test
