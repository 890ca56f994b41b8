// What the passes of a CPU compute in, once they are optimized, and the precision of its sRGB
// curves.

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "compiler/backends/registry.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compute/translate.hpp"
#include "image/codegen/build_pass.hpp"
#include "image/codegen/color/piecewise_srgb.hpp"
#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

/// What the optimized program of an image's only pass uses.
struct SampleUse {
    explicit SampleUse(const ImageValue& image) {
        const auto devices = compiler::example_devices();
        const auto native = std::ranges::find(devices, "native", &compiler::ExampleDevice::name);
        const Planned planned(image, native->description);
        EXPECT_EQ(planned.plan.passes.size(), 1);
        const ir::Program program = compute::optimize_for(
            build_pass(describe_kernel(planned.plan, planned.graph, planned.plan.passes[0])),
            planned.device);
        ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
            for (const ir::Value result : statement.results) {
                const ir::ValueInfo& value = program.values[result];
                has_float_vectors |= value.is_vector() && ir::is_real(value.type);
            }
            if (ir::is_load(statement)) {
                arrays[program.arrays[statement.target].name].insert(statement.target);
            }
        });
    }

    bool has_float_vectors = false;
    std::map<std::string, std::set<std::uint32_t>> arrays;  ///< Those that it reads, by name.
};

ImageValue source_of(SampleType type, int channels, Curve curve = Curve::data) {
    PixelFormat format{type, channels};
    format.encoding = {.curve = curve, .alpha = Alpha::none};
    return source(600, 400, format);
}

TEST(NarrowPasses, NeedNoFloatsToOrderOrMoveSamples) {
    for (const ImageValue& image : {source_of(SampleType::u8, 3, Curve::srgb),
                                    source_of(SampleType::u8, 4), source_of(SampleType::u16, 1)}) {
        EXPECT_FALSE(SampleUse(with(image, "erode", "radius", 2)).has_float_vectors);
        EXPECT_FALSE(SampleUse(with(image, "median", "radius", 1)).has_float_vectors);
        EXPECT_FALSE(SampleUse(with(image, "crop", "x", 3)).has_float_vectors);
    }
}

TEST(NarrowPasses, TakeAUsersMinimumOfLinearLightOnTheStoredBytes) {
    EXPECT_FALSE(SampleUse(with_source(source_of(SampleType::u8, 3, Curve::srgb), R"(
        #pragma input(src, 1)
        vec4 mainPixel(ivec2 p) { return min(src(p - 1), src(p + 1)); })"))
                     .has_float_vectors);
}

TEST(NarrowPasses, LookUpChainsOfCurvesInTables) {
    const ImageValue brighter =
        with(source_of(SampleType::u8, 3, Curve::srgb), "exposure", "stops", 1);
    EXPECT_EQ(SampleUse(with(brighter, "gamma", "gamma", 2)).arrays["table"].size(), 1);

    // This filter has a loop, and may treat the channels differently.
    const ImageValue curved = with(brighter, "curves", "points", {0, 0, 0.5, 0.4, 1, 1});
    EXPECT_EQ(SampleUse(curved).arrays["table"].size(), 3);
}

TEST(NarrowPasses, KeepOneChannelOfAGreyImage) {
    const auto rings = [](int channels) {
        const ImageValue image = source_of(SampleType::u8, channels, Curve::srgb);
        return SampleUse(with_taps(image, 4)).arrays["ring"].size();
    };
    EXPECT_GT(rings(1), 0);
    EXPECT_EQ(3 * rings(1), rings(3));
}

/// What a function gives for each of so many evenly spaced numbers from 0 to 1.
std::vector<double> results_from_0_to_1(int bits,
                                        const std::function<ir::Number(ir::Number)>& function) {
    ir::Builder builder;
    const ir::ArrayRef output(builder, {ir::Space::buffer, "", ir::Scalar::f32});
    for_range(ir::integer(builder, 0), ir::integer(builder, 1 << bits), 1, [&](ir::Number code) {
        output.store(code, {function(from_unorm_code(code, bits))});
    });
    std::vector<double> results;
    for (const ir::Bits result : ir::interpret(builder.program(), {})) {
        results.push_back(ir::real_of(ir::Scalar::f32, result));
    }
    return results;
}

double exact_light(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

double exact_encoding(double light) {
    return light <= 0.0031308 ? light * 12.92 : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
}

TEST(PiecewiseSrgb, DecodesWithinItsStatedError) {
    const std::vector<double> light = results_from_0_to_1(16, codegen::piecewise_srgb_to_linear);
    double worst = 0;
    for (std::size_t code = 1; code < light.size(); ++code) {
        const double exact = exact_light(static_cast<double>(code) / 65535);
        worst = std::max(worst, std::abs(light[code] / exact - 1));
    }
    EXPECT_LT(worst, 5e-6);
    EXPECT_EQ(light.front(), 0);
    EXPECT_EQ(light.back(), 1);
}

TEST(PiecewiseSrgb, EncodesWithinItsStatedErrorAndRestoresEveryCode) {
    for (const auto& [bits, tolerance] : {std::pair(8, 0.01), std::pair(16, 0.2)}) {
        const double white = (1 << bits) - 1;
        const auto encode = [bits = bits](ir::Number x) {
            return codegen::piecewise_linear_to_srgb(x, bits);
        };
        // Squares lie closer together where the curve bends most.
        const std::vector<double> encoded =
            results_from_0_to_1(14, [&](ir::Number x) { return encode(x * x); });
        double worst = 0;
        for (int step = 0; step < 1 << 14; ++step) {
            const double exact = exact_encoding(std::pow(step / ((1 << 14) - 1.0), 2));
            worst = std::max(worst, std::abs(std::round(encoded[step] * white) - exact * white));
        }
        EXPECT_LT(worst, 0.5 + tolerance);

        const auto round_trip = [&](ir::Number x) {
            return abs(encode(codegen::piecewise_srgb_to_linear(x)) - x);
        };
        EXPECT_EQ(std::ranges::max(results_from_0_to_1(bits, round_trip)), 0);
    }
}

}  // namespace
}  // namespace polyglaze::image::test
