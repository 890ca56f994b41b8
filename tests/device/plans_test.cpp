// Random filters in random graphs, under every kind of plan. The unfused plan has no vectors, no
// shared memory and no unrolling. All numbers are small integers, so the bytes must be the same.

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

class RandomFilters {
public:
    explicit RandomFilters(unsigned seed) : random_(seed) {}

    int below(int count) { return static_cast<int>(random_() % count); }

    /// Applies a random filter that reads along the given axes. Two of them with one axis each make
    /// a separable filter.
    Image apply_to(const Image& image, bool across, bool down) {
        const char* const x = across ? "reach" : "0";
        const char* const y = down ? "reach" : "0";
        const char* const row = across ? "j - 1" : "i";
        const std::string tap = fmt::format("b = int(src(p + ivec2({}, {}))[{}]); {}",
                                            across ? "i" : "0", down ? row : "0", below(4),
                                            statements(1, true) + (below(2) == 0 ? loop(1) : ""));
        const std::string source =
            fmt::format(R"(
            #pragma input(src, {0}, {1})
            uniform int reach;
            vec4 mainPixel(ivec2 p) {{
                int a = int(src(p).r), b = p.x, c = p.y + reach, cells[3];
                for (int j = 0; j < {2}; ++j) for (int i = {3}; i <= {4}; ++i) {{ {5} }}
                {6}
                // Some taps are beyond the reach. Without a condition, they would be refused.
                return mix(vec4(a, b, c, cells[1]), vec4(0), bvec4(src(p).r > 1e30));
            }})",
                        x, y, across && down ? 3 : 1, one_of({"-reach", "1", "-2"}),
                        one_of({"reach", "reach", "reach + 1", "2"}), tap, statements(2, false));
        return image.apply(Filter::from_source(source), {{"reach", 1 + below(7)}});
    }

private:
    std::string one_of(const std::vector<std::string>& choices) {
        return choices[below(static_cast<int>(choices.size()))];
    }

    /// Some terms are the same for every pixel, and some for every pixel of a row.
    std::string term() {
        return one_of({"a", "b", "c", "b", "reach", "p.y", "p.x", "cells[a % 3]", "7"});
    }

    std::string condition() {
        const std::string dividend = term();
        return fmt::format("{} % 5 < {}", dividend, 1 + below(4));
    }

    std::string assignment() {
        const std::string to = one_of({"a", "a", "b", "c", "cells[b % 3]", "cells[1]"});
        const std::string factor = term();
        return fmt::format("{} = ({} * 3 + {}) % 251;", to, factor, term());
    }

    std::string loop(int depth) {
        const std::string bound = condition();
        return fmt::format(
            "for (int k{0} = 0; k{0} < 3 && {1}; ++k{0}) {{ c = (c + k{0}) % 251; {2} }}", depth,
            bound, statements(depth - 1, true));
    }

    std::string statement(int depth, bool in_loop) {
        const std::string test = condition();
        switch (below(depth == 0 ? 3 : 7)) {
            case 0:
                return fmt::format("if ({}) {};", test,
                                   in_loop && below(4) > 0 ? one_of({"break", "continue"})
                                                           : "return vec4(c, a, b, 1)");
            case 3: return loop(depth);
            case 4:
            case 5: {
                const std::string body = statements(depth - 1, in_loop);
                return fmt::format("if ({}) {{ {} }} else {{ {} }}", test, body,
                                   statements(depth - 1, in_loop));
            }
            case 6: {
                const std::string first = statements(depth - 1, in_loop);
                return fmt::format("switch (a % 3) {{ case 0: {} case 1: {} break; }}", first,
                                   assignment());
            }
            default: return assignment();
        }
    }

    std::string statements(int depth, bool in_loop) {
        const std::string first = statement(depth, in_loop);
        const std::string second = below(2) == 0 ? statement(depth, in_loop) : "";
        return first + second + "a = (a + b) % 251;";
    }

    std::mt19937 random_;
};

Bitmap whole_numbers(Size size, std::mt19937 random) {
    Bitmap bitmap(size, data32f);
    for (int sample = 0; sample < size.width * size.height * 4; ++sample) {
        // Runs of equal pixels let whole vectors take one path.
        const int x = sample / 4 % size.width;
        bitmap.set(x, sample / 4 / size.width, sample % 4,
                   x > 40 ? 9 : static_cast<double>(random() % 251));
    }
    return bitmap;
}

using Plans = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Plans);

// `--gtest_random_seed` gives other graphs.
TEST_P(Plans, FusedUnfusedAndTiledAgreeOnRandomGraphs) {
    constexpr unsigned graphs = 4;
    for (unsigned graph = 0; graph < graphs; ++graph) {
        const unsigned seed = GTEST_FLAG_GET(random_seed) * graphs + graph;
        SCOPED_TRACE(seed);
        RandomFilters filters(seed);
        const Bitmap source =
            whole_numbers({60 + filters.below(30), 1 + filters.below(50)}, std::mt19937(seed));
        const bool starts_across = seed % 2 == 0;
        Image image =
            filters.apply_to(source.image(), starts_across, !starts_across || seed % 4 == 2);
        image = filters.apply_to(image, !starts_across, starts_across && seed % 4 != 2);

        const Bitmap unfused = render(image, data32f, {.fuse = false});
        EXPECT_TRUE(same_bytes(render(image, data32f), unfused)) << report().explanation;
        EXPECT_TRUE(
            same_bytes(render(image, data32f, {.max_tile_edge = 5 + filters.below(30)}), unfused));
    }
}

TEST_P(Plans, NewValuesAndNewPixelsNeedNoNewPlan) {
    const Size size{53, 37};
    GetParam().release();  // It forgets the plans of earlier tests.
    for (unsigned frame = 0; frame < 4; ++frame) {
        const Bitmap source = Bitmap::noise(size, rgba8, frame);
        const double sigma = 1.7 + 0.1 * frame;
        const Image image = source.image().apply("unsharp", {{"sigma", sigma}, {"amount", frame}});
        EXPECT_TRUE(matches(render(image, rgba8),
                            reference::unsharp(reference::decode(source), sigma, frame)));
        EXPECT_EQ(report().plans_made, frame == 0 ? 1 : 0);
    }
}

TEST_P(Plans, AMovingAffineMakesOnePlan) {
    const Bitmap source = Bitmap::noise({40, 30}, rgba8);
    const auto move = [&](const std::vector<double>& matrix) {
        return render(source.image().apply("affine", {{"matrix", matrix}}), rgba8);
    };
    GetParam().release();  // It forgets the plans of earlier tests.
    EXPECT_TRUE(matches(move({1, 0, 0, 1, 0, 0}), reference::decode(source).map([](Color color) {
        return color[3] == 0 ? Color{} : color;
    })));
    EXPECT_EQ(report().plans_made, 1);
    for (int frame = 1; frame <= 60; ++frame) {
        // The first frames only shift, and the next ones scale but do not rotate.
        const double scale = frame < 10 ? 1 : std::exp2(3 * std::sin(0.3 * frame));
        const double angle = frame < 20 ? 0 : 0.2 * frame;
        const double along = scale * std::cos(angle);
        const double aside = scale * std::sin(angle);
        move({along, aside, -aside, along, 0.5 * frame, -1.0 * frame});
        EXPECT_EQ(report().plans_made, 0) << "frame " << frame;
    }
}

// Unrolling makes the weights constants, and takes two rows at once. A CPU promises the same bits.
TEST_P(Plans, UnrolledTapsGiveTheFloatsOfTheirLoop) {
    if (GetParam().info().api != "native") {
        GTEST_SKIP() << "a driver's compiler may fold the weights in its own way";
    }
    const Filter filter = Filter::from_source(R"(
        uniform ivec2 axis;
        uniform int radius;
        #pragma input(src, radius * axis.x, radius * axis.y)
        vec4 mainPixel(ivec2 p) {
            vec4 sum = vec4(p.y);
            for (int i = -radius; i <= radius; ++i) {
                sum += exp(-0.11 * float(i * i + i)) * src(p + i * axis);
            }
            return sum;
        })");
    const Bitmap source = Bitmap::noise({83, 21}, data32f);
    for (int radius = 1; radius <= 9; ++radius) {
        Image image = source.image();
        for (const double across : {0, 1, 0}) {
            image = image.apply(filter,
                                {{"axis", std::vector{across, 1 - across}}, {"radius", radius}});
        }
        EXPECT_TRUE(same_bytes(render(image, data32f, {.max_tile_edge = radius % 2 == 0 ? 0 : 15}),
                               render(image, data32f, {.fuse = false})))
            << radius;
    }
}

TEST_P(Plans, AMovingSigmaNeedsFewPrograms) {
    // Earlier tests may have left programs in the cache, so these are upper bounds. The planner's
    // test of this name has the exact counts.
    const std::string& api = GetParam().info().api;
    const std::uint64_t with_blocks = api == "opencl" ? 9 : 12;
    const std::uint64_t most_programs = api == "native" ? 5 : with_blocks;
    const Bitmap source = Bitmap::noise({24, 20}, rgba8);
    std::uint64_t programs = 0;
    for (int step = 0; step <= 200; ++step) {
        const double sigma = 0.25 * step;
        const Bitmap result = render(source.image().apply("unsharp", {{"sigma", sigma}}), rgba8);
        programs += report().programs_compiled;
        EXPECT_TRUE(matches(result, reference::unsharp(reference::decode(source), sigma, 0.8)))
            << "sigma " << sigma;
    }
    EXPECT_LE(programs, most_programs);
}

}  // namespace
}  // namespace polyglaze::test
