// The channels and the encoding of each filter's result, which decide what a file of it holds.

#include "support.hpp"

namespace polyglaze::test {
namespace {

PixelFormat format_after(const PixelFormat& format, const char* filter,
                         const Arguments& arguments = {}) {
    const Bitmap source({4, 4}, format);
    return source.image().apply(filter, arguments).format();
}

int channels_from_grey(const char* filter, const Arguments& arguments = {}) {
    return format_after(grey8, filter, arguments).channels;
}

bool is_plain_data(const PixelFormat& format) {
    return format.encoding && format.encoding->curve == Curve::data;
}

TEST(Results, MostKeepTheirSourcesFormat) {
    for (const char* filter :
         {"bilateral", "box",    "color_matrix", "contrast",  "convolve",     "crop",
          "curves",    "dilate", "erode",        "flip",      "gamma",        "grey",
          "hue",       "invert", "levels",       "median",    "pad",          "reduce",
          "resize",    "rotate", "sobel",        "threshold", "white_balance"}) {
        for (const PixelFormat& format : {grey8, bgr8, rgba16, data32f}) {
            const PixelFormat result = format_after(format, filter);
            EXPECT_EQ(result.type, format.type) << filter;
            EXPECT_EQ(result.channels, format.channels) << filter;
            EXPECT_EQ(is_plain_data(result), is_plain_data(format)) << filter;
        }
    }
}

TEST(Results, ABackgroundAddsTheChannelsThatItNeeds) {
    for (const char* filter : {"warp", "affine", "perspective"}) {
        EXPECT_EQ(channels_from_grey(filter), 2) << filter;
        EXPECT_EQ(channels_from_grey(filter, {{"outside", "edge"}}), 1) << filter;
        EXPECT_EQ(channels_from_grey(filter, {{"background", {1, 1, 1, 1}}}), 1) << filter;
        EXPECT_EQ(channels_from_grey(filter, {{"background", {1, 0, 0, 1}}}), 3) << filter;
    }
    EXPECT_EQ(channels_from_grey("rotate", {{"angle", 10}}), 2);
    EXPECT_EQ(channels_from_grey("rotate", {{"angle", 10}, {"outside", "edge"}}), 1);

    const Argument clear_red{"color", {1, 0, 0, 0.5}};
    EXPECT_EQ(channels_from_grey("pad", {{"margin", 1}, {"mode", "constant"}}), 1);
    EXPECT_EQ(channels_from_grey("pad", {{"margin", 1}, {"mode", "constant"}, clear_red}), 4);
}

TEST(Results, GreyGainsColorOnlyIfItIsTinted) {
    EXPECT_EQ(channels_from_grey("hue", {{"angle", 77}}), 1);
    EXPECT_EQ(channels_from_grey("white_balance", {{"temperature", 5000}}), 3);
    EXPECT_EQ(channels_from_grey("color_matrix", {{"offset", {0.1, 0.1, 0.1}}}), 1);
    EXPECT_EQ(channels_from_grey("color_matrix", {{"offset", {0.1, 0, 0}}}), 3);
    EXPECT_EQ(channels_from_grey("curves", {{"points", {0, 1, 1, 0}}}), 1);
    EXPECT_EQ(channels_from_grey("curves", {{"points", {0, 1, 1, 0}}, {"channel", "red"}}), 3);
    EXPECT_EQ(channels_from_grey("convert", {{"to", "linear"}}), 1);
    EXPECT_EQ(channels_from_grey("convert", {{"to", "lab"}}), 3);
}

TEST(Results, ASecondImageCanAddColorOrAlpha) {
    const Bitmap grey({4, 4}, grey8);
    const Bitmap colored({4, 4}, rgba8);
    EXPECT_EQ(channels_from_grey("mask", {{"mask", colored.image()}}), 2);
    EXPECT_EQ(channels_from_grey("arithmetic", {{"other", grey.image()}}), 1);
    EXPECT_EQ(channels_from_grey("arithmetic", {{"other", colored.image()}}), 3);
    EXPECT_EQ(channels_from_grey("composite", {{"overlay", grey.image()}}), 1);
    for (const char* mode : {"over", "atop", "dest_over", "dest", "plus"}) {
        const Arguments arguments{{"overlay", colored.image()}, {"mode", mode}};
        EXPECT_EQ(channels_from_grey("composite", arguments), 3) << mode;
    }
    for (const char* mode :
         {"in", "out", "source", "dest_in", "dest_out", "dest_atop", "xor", "clear"}) {
        const Arguments arguments{{"overlay", colored.image()}, {"mode", mode}};
        EXPECT_EQ(channels_from_grey("composite", arguments), 4) << mode;
    }
}

TEST(Results, OtherSpacesArePlainData) {
    EXPECT_TRUE(is_plain_data(format_after(rgba8, "convert", {{"to", "lab"}})));
    EXPECT_TRUE(is_plain_data(format_after(rgba8, "premultiply")));
    EXPECT_TRUE(is_plain_data(format_after(rgba8, "to_plane")));
    EXPECT_FALSE(is_plain_data(format_after(rgba8, "convert", {{"from", "lab"}})));
    EXPECT_FALSE(is_plain_data(format_after(rgba8, "unpremultiply")));
}

TEST(Results, WhatTheCallerDeclaresPlainDataStaysPlainData) {
    EXPECT_TRUE(is_plain_data(format_after(data8, "convert", {{"from", "lab"}})));
    EXPECT_TRUE(is_plain_data(format_after(data8, "unpremultiply")));
}

TEST(Results, AFrameIsOpaqueColor) {
    const Bitmap chroma({2, 2}, grey_alpha8);
    const PixelFormat format = format_after(grey8, "from_nv12", {{"chroma", chroma.image()}});
    EXPECT_EQ(format.channels, 3);
    EXPECT_FALSE(is_plain_data(format));
}

}  // namespace
}  // namespace polyglaze::test
