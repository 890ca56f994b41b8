// What a filter can declare about its arguments. Each filter's size shows a value that the host has
// computed, so these tests need no device.

#include "harness.hpp"

namespace polyglaze::test {
namespace {

class Declarations : public testing::Test {
protected:
    /// A filter whose result is as wide as `width` says.
    static Filter measuring(const std::string& declarations, const std::string& width) {
        return Filter::from_source(declarations + "\n#pragma input(src, 0)\n#pragma size(" + width +
                                       ", 1)\nvec4 mainPixel(ivec2 p) { return src(p); }",
                                   "mine");
    }

    testing::AssertionResult refuses(const Filter& filter, const std::vector<Argument>& arguments,
                                     const std::vector<std::string>& words) const {
        return raises([&] { static_cast<void>(source.apply(filter, arguments)); },
                      {ErrorCode::invalid_argument}, words);
    }

    Bitmap pixels{{7, 5}, grey8};
    Image source = pixels.image();
};

TEST_F(Declarations, AChoiceIsGivenByNameOrByNumber) {
    const Filter filter = measuring(
        "#pragma choices(cut, none, half, most)\nuniform int cut = cut_half;", "10 + cut");
    EXPECT_EQ(filter.parameters().at(0).choices,
              (std::vector<std::string>{"none", "half", "most"}));
    EXPECT_EQ(source.apply(filter).width(), 11);
    EXPECT_EQ(source.apply(filter, {{"cut", "most"}}).width(), 12);
    EXPECT_EQ(source.apply(filter, {{"cut", 0}}).width(), 10);
    EXPECT_TRUE(refuses(filter, {{"cut", "halff"}}, {"'cut'", "did you mean 'half'"}));
    EXPECT_TRUE(refuses(filter, {{"cut", 3}}, {"'cut'", "0 to 2"}));
    EXPECT_TRUE(refuses(Filter::builtin("blur"), {{"sigma", "wide"}}, {"'sigma'", "numbers"}));
}

TEST_F(Declarations, AnOptionalArrayCanBeGivenInPart) {
    const Filter filter = measuring(R"(
        #pragma optional(pairs)
        #pragma range(pairs, 1, 9)
        uniform ivec2 pairs[3];)",
                                    "100 + 10 * pairs_count + pairs[1].y");
    ASSERT_EQ(filter.parameters().size(), 1);
    EXPECT_TRUE(filter.parameters()[0].is_optional);
    EXPECT_EQ(source.apply(filter).width(), 100);
    EXPECT_EQ(source.apply(filter, {{"pairs", {1, 2, 3, 4}}}).width(), 124);
    EXPECT_TRUE(refuses(filter, {{"pairs", {1, 2, 3}}}, {"'pairs'", "groups of 2"}));
    EXPECT_TRUE(refuses(filter, {{"pairs", std::vector<double>(8, 1)}}, {"'pairs'", "up to 6"}));
    EXPECT_TRUE(refuses(filter, {{"pairs", {0, 1}}}, {"'pairs'", "range"}));
}

TEST_F(Declarations, DerivedUniformsFollowEachOtherAndAreNoParameters) {
    const Filter filter = measuring(R"(
        uniform float factor = 2.0;
        uniform int scaled, squared;
        #pragma derive(scaled = factor * src_size.x)
        #pragma derive(squared = scaled * scaled))",
                                    "squared");
    EXPECT_EQ(source.apply(filter, {{"factor", 1.5}}).width(), 100);
    EXPECT_TRUE(refuses(filter, {{"scaled", 1}}, {"no parameter 'scaled'"}));
}

TEST_F(Declarations, ARequirementsCommentIsItsMessage) {
    const Filter filter = measuring(R"(
        uniform int keep = 1;
        #pragma require(keep <= src_size.x)  // 'keep' is wider than the image
        #pragma require(keep % 2 == 1))",
                                    "keep");
    EXPECT_EQ(source.apply(filter, {{"keep", 7}}).width(), 7);
    EXPECT_TRUE(refuses(filter, {{"keep", 9}}, {"mine: 'keep' is wider than the image"}));
    EXPECT_TRUE(refuses(filter, {{"keep", 2}}, {"keep % 2 == 1"}));
}

TEST_F(Declarations, TraitsAndUsesHoldUnderTheirConditions) {
    const Filter filter = Filter::from_source(R"(
        #pragma optional(width)
        uniform int width;
        uniform bool fades = false;
        #pragma adds(alpha = fades)
        #pragma gives(data = fades)
        #pragma use(cut = crop(src, width = width), !fades))");
    EXPECT_EQ(source.apply(filter).width(), 7);
    const Image cut = source.apply(filter, {{"width", 3}});
    EXPECT_EQ(cut.width(), 3);
    EXPECT_EQ(cut.format(), source.format());
    const Image faded = source.apply(filter, {{"width", 3}, {"fades", true}});
    EXPECT_EQ(faded.width(), 7);
    EXPECT_EQ(faded.format(), (PixelFormat{SampleType::u8, 2, ChannelOrder::rgb, plain_data}));
}

TEST_F(Declarations, WhatIsDerivedCannotUseWhatIsNotKnownYet) {
    const Filter filter = measuring(R"(
        uniform int early, late;
        #pragma derive(early = late + 1)
        #pragma derive(late = 3))",
                                    "early");
    EXPECT_TRUE(raises([&] { static_cast<void>(source.apply(filter)); },
                       {ErrorCode::invalid_filter}, {"'late'", "not known yet"}));
}

TEST_F(Declarations, AUseTakesAChoiceByItsName) {
    const Filter naming = Filter::from_source("#pragma use(r = flip(src, direction = .diagonal))");
    EXPECT_EQ(source.apply(naming).height(), source.width());
    const Filter passing = Filter::from_source(R"(
        #pragma choices(way, diagonal, both)
        uniform int way = way_diagonal;
        #pragma use(r = flip(src, direction = way)))");
    EXPECT_EQ(source.apply(passing).height(), source.width());
    EXPECT_EQ(source.apply(passing, {{"way", "both"}}).height(), source.height());
}

}  // namespace
}  // namespace polyglaze::test
