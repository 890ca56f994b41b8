// The form of the PTX that the back end writes. The suites for every device check its results.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/passes/expand_operations.hpp"
#include "compiler/passes/simplify/constant_divisions.hpp"
#include "example_device.hpp"

namespace polyglaze::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string ptx_of(const std::string& body) {
    const std::string start = R"(#version 450
        layout(local_size_x = 64) in;
        readonly buffer From { vec4 from[]; };
        buffer To { vec4 to[]; };
        shared vec4 cells[80];
        void main() { uint id = gl_LocalInvocationID.x; )";
    return translate_glsl(start + body + "}", example_device("cuda")).bytes;
}

TEST(Ptx, ARunIsOneAccessAndTheOldestGpusTakeIt) {
    EXPECT_THAT(ptx_of("cells[id] = from[id]; barrier(); to[id] = cells[63u - id];"),
                AllOf(HasSubstr(".target sm_50"), ContainsRegex("ld.global(.nc)?.v4"),
                      HasSubstr("ld.shared.v4"), HasSubstr("st.global.v4")));
}

TEST(Ptx, OnlyPreciseArithmeticIsKeptFromContraction) {
    const std::string rest = "vec4 x = from[id] * from[0] + 1.0; to[id] = x;";
    EXPECT_THAT(ptx_of(rest), HasSubstr("fma.rn"));
    EXPECT_THAT(ptx_of("precise " + rest), AllOf(HasSubstr("mul.rn"), Not(HasSubstr("fma"))));
}

TEST(Ptx, ALocalArrayInAConstantLoopEndsInRegisters) {
    const auto with_count = [](const std::string& count) {
        return ptx_of("vec4 a[6]; for (uint i = 0u; i < " + count + "; ++i) a[i] = from[id + i];" +
                      "to[id] = a[0] * a[5];");
    };
    EXPECT_THAT(with_count("6u"), Not(HasSubstr(".local")));
    EXPECT_THAT(with_count("id"), HasSubstr(".local"));
}

TEST(Ptx, ADivisionByAConstantIsAMultiplication) {
    EXPECT_THAT(ptx_of("to[id / 7u] = from[int(id) % 3];"), Not(ContainsRegex("div\\.|rem\\.")));
}

/// A program that divides its one uniform by a constant.
ir::Program dividing_by(ir::Op op, std::uint32_t divisor) {
    ir::Builder builder;
    const std::uint32_t input = builder.add_array({ir::Space::uniform, "x", ir::Scalar::i32, 1});
    const std::uint32_t output = builder.add_array({ir::Space::buffer, "", ir::Scalar::i32});
    const ir::Value dividend = builder.load(input, builder.integer(0), 1)[0];
    builder.store(output, builder.integer(0),
                  {builder.compute(op, {dividend, builder.integer(divisor)})});
    return std::move(builder.program());
}

TEST(StrengthReduction, KeepsEveryQuotientAndRemainder) {
    constexpr std::uint32_t sign = 1U << 31;
    std::vector<std::uint32_t> divisors{641, 65'535, 65'537, sign / 2 + 1, sign - 1, sign, ~0U};
    for (std::uint32_t small = 0; small < 130; ++small) {
        divisors.push_back(small);
    }
    for (const ir::Op op : {ir::Op::sdiv, ir::Op::srem, ir::Op::udiv, ir::Op::urem}) {
        for (const std::uint32_t divisor : divisors) {
            const ir::Program plain = dividing_by(op, divisor);
            ir::Program reduced = plain;
            ir::reduce_constant_divisions(reduced);

            // A factor that is not precise enough fails first beside the largest multiples.
            const auto multiple_below = [&](std::uint32_t end) {
                return end - end % std::max(divisor, 1U);
            };
            for (const std::uint32_t near : {0U, divisor, 0 - divisor, sign, multiple_below(~0U),
                                             multiple_below(sign - 1), 0 - multiple_below(sign)}) {
                for (const std::uint32_t dividend : {near - 1, near, near + 1}) {
                    const auto uniforms = [&](const std::string&) {
                        return std::span(&dividend, 1);
                    };
                    ASSERT_EQ(ir::interpret(reduced, uniforms), ir::interpret(plain, uniforms))
                        << ir::info(op).name << ' ' << dividend << ' ' << divisor;
                }
            }
        }
    }
}

TEST(Expansion, SinesOfLargeAnglesNeedNoDoubles) {
    ir::Builder builder;
    const std::uint32_t input = builder.add_array({ir::Space::uniform, "x", ir::Scalar::f32, 1});
    const std::uint32_t output = builder.add_array({ir::Space::buffer, "", ir::Scalar::f32});
    const ir::Value angle = builder.load(input, builder.integer(0), 1)[0];
    builder.store(output, builder.integer(0), {builder.compute(ir::Op::sin, {angle})});
    builder.store(output, builder.integer(1), {builder.compute(ir::Op::cos, {angle})});
    ir::Program& program = builder.program();
    ir::expand_operations(program, std::array{ir::Op::sin, ir::Op::cos}, false);
    EXPECT_EQ(std::ranges::count(program.values, ir::Scalar::f64, &ir::ValueInfo::type), 0);

    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        const float x =
            std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random), round % 128 - 4);
        const auto word = static_cast<std::uint32_t>(ir::bits_of(x));
        const auto results =
            ir::interpret(program, [&](const std::string&) { return std::span(&word, 1); });
        const double sine = ir::real_of(ir::Scalar::f32, results[0]);
        const double cosine = ir::real_of(ir::Scalar::f32, results[1]);
        ASSERT_NEAR(std::hypot(sine, cosine), 1, 1e-6) << x;
        const double allowed = 3e-7 + std::abs(x) * 0x1p-45;
        ASSERT_NEAR(sine, std::sin(double{x}), allowed) << x;
        ASSERT_NEAR(cosine, std::cos(double{x}), allowed) << x;
    }
}

}  // namespace
}  // namespace polyglaze::test
