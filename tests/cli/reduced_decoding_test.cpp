// Decoding a JPEG at a reduced size, beside `--full-decode`.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include "support.hpp"

namespace cli_test {
namespace {

// Just enough pixels to be reduced, and 3 short of a multiple of 4 on each axis.
constexpr int photo_width = 1101;
constexpr int photo_height = 1005;

using Pattern = std::function<double(int x, int y, int channel)>;

VImage drawn(const Pattern& pattern) {
    std::vector<std::uint8_t> samples;
    for (int y = 0; y < photo_height; ++y) {
        for (int x = 0; x < photo_width; ++x) {
            for (int channel = 0; channel < 3; ++channel) {
                samples.push_back(std::lround(std::clamp(pattern(x, y, channel), 0.0, 255.0)));
            }
        }
    }
    return VImage::new_from_memory(samples.data(), samples.size(), photo_width, photo_height, 3,
                                   VIPS_FORMAT_UCHAR)
        .copy(VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB))
        .write(VImage::new_memory());
}

/// Waves that are steep enough for a shift by two pixels to show.
double waves(int x, int y, int channel) {
    return 150 + 20 * std::sin(x / 20.0 + channel) + 20 * std::sin(y / 20.0 - channel);
}

const VImage& smooth_photo() {
    static const VImage photo = drawn(waves);
    return photo;
}

void save_jpeg(const VImage& image, const char* path, bool halves_chroma = true) {
    const int mode = halves_chroma ? VIPS_FOREIGN_SUBSAMPLE_ON : VIPS_FOREIGN_SUBSAMPLE_OFF;
    image.jpegsave(path, VImage::option()->set("Q", 95)->set("subsample_mode", mode));
}

class ReducedDecoding : public CommandLine {
protected:
    void SetUp() override {
        CommandLine::SetUp();
        use_default_device();
    }

    /// Runs the steps from in.jpg to out.png, and returns the factor that `--explain` reports.
    int reduction_of(const Words& steps) const {
        const Outcome outcome = polyglaze(joined({"run", "in.jpg", "out.png", "--explain"}, steps));
        EXPECT_EQ(outcome.status, 0) << outcome;
        const std::string words = "decoded at 1/";
        const std::size_t at = outcome.err.find(words);
        return at == std::string::npos ? 1 : std::stoi(outcome.err.substr(at + words.size()));
    }

    VImage fully_decoded(const Words& steps) const {
        return run("in.jpg", "full.png", joined({"--full-decode"}, steps));
    }

    void expect_reduced_alike(const Words& steps, int factor) const {
        EXPECT_EQ(reduction_of(steps), factor) << testing::PrintToString(steps);
        EXPECT_TRUE(same_image(read_image("out.png"), fully_decoded(steps), 1))
            << testing::PrintToString(steps);
    }

    /// Expects the manual's tolerance, whichever way the pattern is decoded. Returns the factor.
    int expect_tolerance(const Pattern& pattern, bool halves_chroma = true) const {
        const Words steps{"resize", "width=100"};
        save_jpeg(drawn(pattern), "in.jpg", halves_chroma);
        const int factor = reduction_of(steps);
        const Samples errors = samples_of((read_image("out.png") - fully_decoded(steps)).abs());
        EXPECT_LE(std::reduce(errors.begin(), errors.end()) / errors.size(), 2);
        EXPECT_LE(std::ranges::count_if(errors, [](double error) { return error > 20; }),
                  std::ssize(errors) / 100);
        return factor;
    }
};

TEST_F(ReducedDecoding, KeepsTheSizeAndTheGeometry) {
    save_jpeg(smooth_photo(), "in.jpg");
    expect_reduced_alike({"resize", "width=97"}, 4);
    expect_reduced_alike({"resize", "scale=0.17", "method=cubic"}, 2);
    expect_reduced_alike({"resize", "width=85", "height=93", "fit=cover", "invert"}, 4);
    expect_reduced_alike({"resize", "width=30", "height=160", "method=linear"}, 2);
    expect_reduced_alike({"resize", "width=300", "height=20", "fit=inside"}, 4);

    save_jpeg(smooth_photo()[1], "in.jpg");
    expect_reduced_alike({"resize", "width=97"}, 4);
}

TEST_F(ReducedDecoding, FollowsEachOrientation) {
    for (int orientation = 2; orientation <= 8; ++orientation) {
        SCOPED_TRACE(orientation);
        VImage photo = smooth_photo().copy();
        photo.set(VIPS_META_ORIENTATION, orientation);
        save_jpeg(photo, "in.jpg", orientation % 2 == 0);
        expect_reduced_alike({"resize", "scale=0.09"}, 4);
    }
}

TEST_F(ReducedDecoding, IsOnlyForAStepThatAllowsIt) {
    save_jpeg(smooth_photo(), "in.jpg");
    write_file("thumbnail.glsl", R"(uniform int reduction = 1;
        #pragma optional(original)
        uniform ivec4 original;
        #pragma use(small = resize(src, width = 64, reduction = reduction, original = original))
    )");
    expect_reduced_alike({"thumbnail.glsl"}, 4);
    for (const Words& steps : std::vector<Words>{
             {"resize", "width=97", "--full-decode"},
             {"resize", "width=97", "--raw"},
             {"resize", "width=97", "method=nearest"},
             {"resize", "width=97", "method=area"},
             {"resize", "width=97", "reduction=1"},
             {"resize", "width=97", "height=300"},
             {"resize", "width=40", "height=300", "fit=cover"},
             {"invert", "resize", "width=97"},
             {"crop", "width=97", "height=97"},
         }) {
        EXPECT_EQ(reduction_of(steps), 1) << testing::PrintToString(steps);
    }
    smooth_photo().jpegsave("in.jpg", VImage::option()->set("interlace", true));
    EXPECT_EQ(reduction_of({"resize", "width=97"}), 1);
}

TEST_F(ReducedDecoding, HoldsTheToleranceOnGrain) {
    std::mt19937 random(18);
    const auto grain = [&](double amplitude) {
        return [&random, amplitude](int /*x*/, int y, int channel) {
            const double noise = std::uniform_real_distribution(-amplitude, amplitude)(random);
            return 60 + y / 8.0 + 20 * channel + noise;
        };
    };
    EXPECT_EQ(expect_tolerance(grain(6)), 4);
    expect_tolerance(grain(25));
    EXPECT_EQ(expect_tolerance(grain(255)), 1);
}

TEST_F(ReducedDecoding, LeavesHardPatternsToAFullDecoding) {
    const auto stripes = [](int x, int, int) { return x % 2 * 255.0; };
    const auto red_and_green = [](int x, int y, int channel) {
        return (x / 2 + y / 2) % 2 == channel ? 255.0 : 0.0;
    };
    const auto caption_at_bottom = [&](int x, int y, int channel) {
        return x < 60 && y > photo_height - 30 ? stripes(x, y, channel) : 100.0;
    };
    const auto outlined_bands = [](int, int y, int) {
        const double dark = y % 128 == 72 ? 0 : 60;
        return y % 128 < 64 ? 255 : dark;
    };
    EXPECT_EQ(expect_tolerance(stripes), 1);
    EXPECT_EQ(expect_tolerance(red_and_green), 1);
    EXPECT_EQ(expect_tolerance(red_and_green, false), 1);
    EXPECT_EQ(expect_tolerance(caption_at_bottom), 1);
    EXPECT_EQ(expect_tolerance(outlined_bands), 1);
}

TEST_F(ReducedDecoding, RefusesATruncatedFile) {
    save_jpeg(smooth_photo(), "in.jpg");
    fs::resize_file("in.jpg", fs::file_size("in.jpg") * 9 / 10);
    const Outcome outcome = polyglaze({"run", "in.jpg", "out.png", "resize", "width=97"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot read 'in.jpg': it is truncated"));
    EXPECT_FALSE(fs::exists("out.png"));
}

TEST_F(ReducedDecoding, GivesABatchTheSameResult) {
    save_jpeg(smooth_photo(), "in.jpg");
    const Outcome outcome = polyglaze({"batch", "--out-dir", "small", "--format", "png",
                                       "--explain", "in.jpg", "--", "resize", "width=97"});
    EXPECT_THAT(outcome.err, HasSubstr("decoded at 1/4"));
    EXPECT_TRUE(
        same_image(read_image("small/in.png"), run("in.jpg", "out.png", {"resize", "width=97"})));
}

}  // namespace
}  // namespace cli_test
