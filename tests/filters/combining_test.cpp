// Filters of two images: composite, mask and arithmetic.

#include <algorithm>
#include <cmath>
#include <map>

#include "blending.hpp"
#include "colorimetry.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

/// A parameter's choices. Tests loop over them, so that a new choice fails until it has a
/// reference.
std::vector<std::string> choices_of(const char* filter_name, std::string_view parameter_name) {
    const Filter filter = Filter::builtin(filter_name);
    const auto parameter = std::ranges::find(filter.parameters(), parameter_name, &Parameter::name);
    if (parameter == filter.parameters().end() || parameter->choices.empty()) {
        ADD_FAILURE() << filter_name << " has no choices for " << parameter_name;
        return {};
    }
    return parameter->choices;
}

struct Layer {
    std::string mode = "over";
    std::string blend = "normal";
    bool encoded = false;
    double opacity = 1;
    int x = 0;
    int y = 0;
};

/// Decodes white to exactly 1. The formula gives slightly less, and the blend modes test for
/// equality with 1.
Picture exact_light(const Bitmap& bitmap) {
    return stored(bitmap).map_rgb(
        [](double v) { return v == 1 ? 1 : reference::srgb_to_linear(v); });
}

Picture layered(const Bitmap& backdrop, const Bitmap& overlay, const Layer& layer) {
    const Picture back = layer.encoded ? stored(backdrop) : exact_light(backdrop);
    const Picture top = layer.encoded ? stored(overlay) : exact_light(overlay);
    const Picture result(back.size(), [&](int x, int y) {
        const int column = x - layer.x;
        const int row = y - layer.y;
        const bool is_covered =
            column >= 0 && column < top.size().width && row >= 0 && row < top.size().height;
        Color source = top.at(column, row);
        source[3] *= is_covered ? layer.opacity : 0;
        return composited(back.at(x, y), source, layer.mode, layer.blend);
    });
    return layer.encoded ? to_linear(result) : result;
}

class Combining : public FilterTest {
protected:
    void expect_composites(const Bitmap& backdrop, const Bitmap& overlay, const Layer& layer) {
        const Image image = backdrop.image().apply("composite", {{"overlay", overlay.image()},
                                                                 {"mode", layer.mode},
                                                                 {"blend", layer.blend},
                                                                 {"encoded", layer.encoded},
                                                                 {"opacity", layer.opacity},
                                                                 {"x", layer.x},
                                                                 {"y", layer.y}});
        EXPECT_TRUE(gives(image, layered(backdrop, overlay, layer)))
            << layer.mode << ", " << layer.blend << (layer.encoded ? ", encoded" : "");
    }
};
POLYGLAZE_DEVICE_SUITE(Combining);

TEST_P(Combining, CompositeHasEveryOperator) {
    const Bitmap backdrop = noise_with_extremes({19, 14}, rgba8, 1);
    const Bitmap overlay = noise_with_extremes({14, 12}, rgba8, 2);
    for (const std::string& mode : choices_of("composite", "mode")) {
        expect_composites(backdrop, overlay, {mode, "normal", false, 1, 3, -1});
        expect_composites(backdrop, overlay, {mode, "multiply", true, 0.7, -2, 4});
    }
}

TEST_P(Combining, CompositeHasEveryBlendMode) {
    const Bitmap backdrop = noise_with_extremes({29, 24}, rgba8, 3);
    const Bitmap overlay = noise_with_extremes({29, 24}, rgba8, 4);
    for (const std::string& blend : choices_of("composite", "blend")) {
        expect_composites(backdrop, overlay, {"over", blend, false, 1, 1, 0});
        expect_composites(backdrop, overlay, {"over", blend, true, 0.8, 0, 1});
    }
}

TEST_P(Combining, AnOverlayMayHaveAnySizeAndPlace) {
    const Bitmap patch = Bitmap::noise({11, 7}, rgba8, 5);
    for (const Bitmap& sample : samples()) {
        for (const int offset : {-5, -16777216}) {
            expect_composites(sample, patch, {.x = offset, .y = offset / 2});
        }
        expect_composites(patch, sample, {.x = 1});
    }
}

TEST_P(Combining, GravityLinesUpACornerAnEdgeOrTheCenter) {
    const Bitmap back = Bitmap::noise({23, 26}, rgba8);
    const Bitmap top = Bitmap::noise({7, 6}, rgba8, 2);
    const auto laid = [&](Arguments arguments) {
        arguments.emplace_back("overlay", top.image());
        return render(back.image().apply("composite", arguments), rgba8);
    };
    EXPECT_TRUE(same_bytes(laid({{"gravity", "south_east"}}), laid({{"x", 16}, {"y", 20}})));
    EXPECT_TRUE(same_bytes(laid({{"gravity", "center"}}), laid({{"x", 8}, {"y", 10}})));
    EXPECT_TRUE(
        same_bytes(laid({{"gravity", "east"}, {"x", 2}, {"y", 3}}), laid({{"x", 14}, {"y", 13}})));
    EXPECT_TRUE(same_bytes(laid({{"gravity", "south_west"}, {"x", 2}, {"y", 3}}),
                           laid({{"x", 2}, {"y", 17}})));
}

TEST_P(Combining, FlattenCompositesTheImageOverABackground) {
    const Bitmap source = noise_with_extremes({24, 18}, rgba8, 2);
    const auto laid_on = [&](const Color& background) {
        return reference::decode(source).map([&](const Color& color) {
            Color laid = times_alpha(color);
            add_weighted(laid, background, 1 - color[3]);
            return laid;
        });
    };
    const Image on_white = source.image().apply("flatten");
    EXPECT_EQ(on_white.format().channels, 3);
    EXPECT_TRUE(gives(on_white, laid_on({1, 1, 1, 1})));
    EXPECT_TRUE(gives(source.image().apply("flatten", {{"background", {0.1, 0.5, 0}}}),
                      laid_on({0.1, 0.5, 0, 1})));
}

TEST_P(Combining, AnOpaqueGreyBackdropCanGainColorAndAlpha) {
    const Bitmap backdrop = Bitmap::noise({12, 9}, grey8);
    expect_composites(backdrop, Bitmap::noise({8, 8}, rgb8), {"in", "screen", false, 0.5, 2, 2});
}

TEST_P(Combining, MaskMultipliesAlphaByStoredValues) {
    const Bitmap mask = noise_with_extremes({20, 22}, rgba8, 6);
    const Picture values = stored(mask);
    for (const std::string& channel : choices_of("mask", "channel")) {
        for (const bool inverted : {false, true}) {
            for (const Bitmap& source : samples()) {
                const Picture light = reference::decode(source);
                const Picture expected(source.size(), [&](int x, int y) {
                    const Color& value = values.at(x, y);
                    const double kept = channel == "luma" ? luma(value) : value[3];
                    Color color = light.at(x, y);
                    color[3] *= inverted ? 1 - kept : kept;
                    return color;
                });
                const Arguments arguments{
                    {"mask", mask.image()}, {"channel", channel}, {"inverted", inverted}};
                EXPECT_TRUE(gives(source.image().apply("mask", arguments), expected)) << channel;
            }
        }
    }
}

double calculated(std::string_view operation, double a, double b) {
    static const std::map<std::string_view, std::function<double(double, double)>> operations{
        {"add", std::plus()},
        {"subtract", std::minus()},
        {"multiply", std::multiplies()},
        {"divide", [](double x, double y) { return y == 0 ? 0 : x / y; }},
        {"difference", [](double x, double y) { return std::abs(x - y); }},
        {"minimum", [](double x, double y) { return std::min(x, y); }},
        {"maximum", [](double x, double y) { return std::max(x, y); }}};
    return operations.at(operation)(a, b);
}

TEST_P(Combining, ArithmeticHasEveryOperation) {
    const Bitmap other = noise_with_extremes({20, 22}, rgba8, 7);
    const Picture second = reference::decode(other);
    for (const std::string& operation : choices_of("arithmetic", "operation")) {
        const Arguments arguments{
            {"other", other.image()}, {"operation", operation}, {"scale", 0.6}, {"offset", 0.1}};
        for (const Bitmap& source : samples()) {
            const Picture first = reference::decode(source);
            const Picture expected(source.size(), [&](int x, int y) {
                Color color = first.at(x, y);
                for (int i = 0; i < 3; ++i) {
                    color[i] = 0.6 * calculated(operation, color[i], second.at(x, y)[i]) + 0.1;
                }
                return color;
            });
            EXPECT_TRUE(gives(source.image().apply("arithmetic", arguments), expected))
                << operation;
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
