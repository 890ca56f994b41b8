// Color management: ICC profiles against LittleCMS, and CICP's curves against their standards.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness.hpp"
#include "profiles.hpp"

namespace polyglaze::test {
namespace {

using enum SampleType;

constexpr Size noise_size{48, 40};

PixelFormat rgb_in(SampleType type, Curve curve, Primaries primaries = Primaries::srgb) {
    return {type, 3, ChannelOrder::rgb, Encoding{curve, primaries}};
}

Bitmap greys(const PixelFormat& format, const std::vector<double>& values) {
    Bitmap bitmap({static_cast<int>(values.size()), 1}, format);
    for (int x = 0; x < bitmap.size().width; ++x) {
        for (int channel = 0; channel < format.channels; ++channel) {
            bitmap.set(x, 0, channel, values[x]);
        }
    }
    return bitmap;
}

class ColorSpaces : public DeviceTest {
protected:
    void expect_agrees_with_lcms(const Profile& from, const Profile& to) {
        const Bitmap source = Bitmap::noise(noise_size, from.format(u16));
        const Bitmap result = render(source.image(), to.format(u16));
        const double delta_e = largest_delta_e(result, converted_by_lcms(source, from, to), to);
        fmt::print("From {} to {}: delta E {:.3f}\n", from.name, to.name, delta_e);
        EXPECT_LT(delta_e, 1) << "from " << from.name << " to " << to.name;
    }
};
POLYGLAZE_DEVICE_SUITE(ColorSpaces);

TEST_P(ColorSpaces, MatrixProfilesAgreeWithLittleCms) {
    for (const Profile& profile : {display_p3_profile(), prophoto_profile()}) {
        expect_agrees_with_lcms(profile, srgb_profile());
        expect_agrees_with_lcms(srgb_profile(), profile);
    }
    expect_agrees_with_lcms(grey_profile(), srgb_profile());
    expect_agrees_with_lcms(srgb_profile(), grey_profile());
}

TEST_P(ColorSpaces, TableProfilesAgreeWithLittleCms) {
    expect_agrees_with_lcms(sampled_curves_profile(), rgb_table_profile());
    expect_agrees_with_lcms(rgb_table_profile(), sampled_curves_profile());
    expect_agrees_with_lcms(cmyk_table_profile(), srgb_profile());
    expect_agrees_with_lcms(srgb_profile(), cmyk_table_profile());
}

TEST_P(ColorSpaces, EachInputIsConvertedFromItsOwnSpaceAndTheResultGoesBackIntoTheFirsts) {
    const Bitmap base = Bitmap::noise(noise_size, display_p3_profile().format(u16));
    const Bitmap overlay = Bitmap::noise(noise_size, prophoto_profile().format(u16), 2);
    const Image covered = base.image().apply("composite", {{"overlay", overlay.image()}});
    EXPECT_EQ(covered.format(), base.format());
    EXPECT_EQ(covered.color_space(), base.format().encoding->space);

    const Bitmap expected = converted_by_lcms(overlay, prophoto_profile(), display_p3_profile());
    EXPECT_LT(largest_delta_e(render(covered, covered.format()), expected, display_p3_profile()),
              1);
    EXPECT_EQ(report().passes, 1U);
}

TEST_P(ColorSpaces, LookupsFuseWithANeighborhoodAndDoNotDependOnTiles) {
    const Bitmap inks = Bitmap::noise(noise_size, cmyk_table_profile().format(u16));
    const Image blurred = inks.image().apply("blur", {{"sigma", 1}});
    const Bitmap light = render(inks.image(), {f32, 3});
    const Bitmap whole = render(blurred, rgb8);
    EXPECT_TRUE(matches(whole, reference::blur(reference::decode(light), 1)));
    EXPECT_TRUE(same_bytes(render(blurred, rgb8, {.max_tile_edge = 20}), whole));
}

TEST_P(ColorSpaces, MovingPixelsConvertsNothing) {
    const Bitmap inks = Bitmap::noise(noise_size, cmyk_table_profile().format(u8));
    const Image mirrored = inks.image().apply("flip");
    const Bitmap once = render(mirrored, mirrored.format());
    EXPECT_TRUE(same_bytes(render(once.image().apply("flip"), inks.format()), inks));
}

TEST_P(ColorSpaces, AProfileOfSrgbCostsNothing) {
    const Bitmap untagged = Bitmap::noise(noise_size, rgb8);
    const Bitmap tagged = Bitmap::noise(noise_size, srgb_profile().format(u8));
    const Bitmap expected = render(untagged.image().apply("exposure", {{"stops", 1}}), rgb8);
    const Image brighter = tagged.image().apply("exposure", {{"stops", 1}});
    EXPECT_TRUE(same_bytes(render(brighter, brighter.format()), expected));
    EXPECT_EQ(report().programs_compiled, 0U);
}

// The signals of black, of the reference white and of the peak are those of BT.2408.
TEST_P(ColorSpaces, HdrCurvesPutWhiteAtOne) {
    const std::vector<std::pair<Curve, std::vector<double>>> signals{
        {Curve::pq, {0, 0.58069, 0.75183}}, {Curve::hlg, {0, 0.74988, 1}}};
    const std::vector<double> light{0, 1, 1000.0 / 203};
    for (const auto& [curve, signal] : signals) {
        const PixelFormat format = rgb_in(f32, curve, Primaries::bt2020);
        const Bitmap source = greys(format, signal);
        const Bitmap decoded = render(source.image(), {f32, 3});
        const Bitmap encoded = render(decoded.image(), format);
        for (int x = 0; x < 3; ++x) {
            EXPECT_NEAR(decoded.get(x, 0, 1), light[x], 2e-3 * light[x] + 1e-6);
            EXPECT_NEAR(encoded.get(x, 0, 1), signal[x], 2e-4);
        }
    }
}

TEST_P(ColorSpaces, HdrIsToneMappedOnItsWayIntoSdrIntegers) {
    const Bitmap source =
        greys(rgb_in(u16, Curve::pq, Primaries::bt2020), {0.3, 0.58, 0.65, 0.75, 1});
    const Bitmap result = render(source.image(), rgb8);
    EXPECT_TRUE(same_bytes(result, render(source.image().apply("tonemap"), rgb8)));
    EXPECT_NEAR(result.get(0, 0, 1), reference::linear_to_srgb(10.04 / 203), 1.0 / 255);
    for (int x = 1; x < 5; ++x) {
        EXPECT_GT(result.get(x, 0, 1), result.get(x - 1, 0, 1));
    }
    EXPECT_EQ(result.get(4, 0, 1), 1);
}

TEST(ColorSpaceHandles, AreRecognizedHoweverTheyAreDescribed) {
    const ColorSpace p3 = ColorSpace::from_icc(display_p3_profile().bytes);
    EXPECT_EQ(p3.cicp(), (Cicp{12, 13}));
    EXPECT_TRUE(ColorSpace::from_icc(srgb_profile().bytes).is_srgb());
    EXPECT_EQ(ColorSpace::from_cicp({9, 16}), ColorSpace::of(Curve::pq, Primaries::bt2020));
    EXPECT_EQ(ColorSpace::from_icc(ColorSpace::of(Curve::bt709).icc()).chromaticities(),
              Chromaticities{});
}

TEST(ColorSpaceHandles, RefuseWhatTheyCannotApply) {
    std::vector<std::byte> truncated = prophoto_profile().bytes;
    truncated.resize(truncated.size() / 2);
    EXPECT_TRUE(raises([&] { ColorSpace::from_icc(truncated); }, {ErrorCode::invalid_argument},
                       {"ICC profile", "damaged"}));
    EXPECT_TRUE(raises(
        [] {
            ColorSpace::from_cicp({1, 9});
        },
        {ErrorCode::unsupported}, {"transfer function 9"}));

    PixelFormat three_inks = cmyk_table_profile().format(u8);
    three_inks.channels = 3;
    const Bitmap wrong({2, 2}, three_inks);
    EXPECT_TRUE(raises([&] { wrong.image(); }, {ErrorCode::invalid_argument}, {"4 channels"}));
}

TEST(ResultFormats, HaveThreeChannelsOnceInksAreConverted) {
    const Bitmap inks({4, 4}, cmyk_table_profile().format(u8));
    EXPECT_EQ(inks.image().apply("convert", {{"to", "lab"}}).format().channels, 3);
}

TEST(ResultFormats, BecomeSrgbWhereTheirSpaceCannotHoldThem) {
    const auto is_srgb_after = [](const Profile& profile, std::string_view filter,
                                  const std::vector<Argument>& arguments = {}) {
        const Bitmap source({4, 4}, profile.format(u8));
        return source.image().apply(filter, arguments).color_space().is_srgb();
    };
    EXPECT_FALSE(is_srgb_after(cmyk_table_profile(), "blur"));
    EXPECT_TRUE(is_srgb_after(cmyk_table_profile(), "rotate", {{"angle", 30}}));
    EXPECT_FALSE(is_srgb_after(grey_profile(), "blur"));
    EXPECT_TRUE(is_srgb_after(grey_profile(), "white_balance", {{"temperature", 3000}}));
    EXPECT_FALSE(is_srgb_after(rgb_table_profile(false), "flip"));
    EXPECT_TRUE(is_srgb_after(rgb_table_profile(false), "blur"));
}

}  // namespace
}  // namespace polyglaze::test
