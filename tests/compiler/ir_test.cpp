// The IR's types, constant folding, the builder's simplifications, and the printer.

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <set>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/evaluate.hpp"
#include "compiler/ir/printer.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/vectorize/vectorize.hpp"

namespace polyglaze::ir {
namespace {

using enum Scalar;

/// A value that the builder cannot fold.
Value unknown(Builder& builder, Scalar type) {
    return builder.load(builder.add_array({Space::buffer, "", type}), builder.integer(0), 1)[0];
}

TEST(Halves, EveryOneSurvivesTheTripThroughADouble) {
    for (Bits bits = 0; bits < 0x10000; ++bits) {
        const bool is_nan = (bits & 0x7fff) > 0x7c00;
        ASSERT_EQ(std::isnan(real_of(f16, bits)), is_nan) << bits;
        ASSERT_TRUE(is_nan || real_bits(f16, real_of(f16, bits)) == bits) << bits;
    }
    EXPECT_EQ(real_of(f16, 0x3c00), 1);
    EXPECT_EQ(real_of(f16, 0xc100), -2.5);
    EXPECT_EQ(real_of(f16, 0x7bff), 65504);
    EXPECT_EQ(real_of(f16, 0x0001), 0x1p-24);
}

TEST(Halves, TiesRoundToEven) {
    for (Bits bits = 0; bits < 0x7bff; ++bits) {
        const auto middle = static_cast<float>((real_of(f16, bits) + real_of(f16, bits + 1)) / 2);
        ASSERT_EQ(real_bits(f16, middle), bits + bits % 2);
        ASSERT_EQ(real_bits(f16, std::nextafter(middle, 0.0F)), bits);
        ASSERT_EQ(real_bits(f16, std::nextafter(middle, 1e9F)), bits + 1);
    }
    EXPECT_EQ(real_bits(f16, 65519), 0x7bff);
    EXPECT_EQ(real_bits(f16, 65520), 0x7c00);
    EXPECT_EQ(real_bits(f16, -1e30), 0xfc00);
}

TEST(Evaluation, BytesAgreeWithTheArithmeticOfCpp) {
    for (int a = -128; a < 128; a += 3) {
        for (int b = -128; b < 128; ++b) {
            const auto unsigned_a = static_cast<std::uint8_t>(a);
            const auto unsigned_b = static_cast<std::uint8_t>(b);
            const std::initializer_list<std::pair<Op, int>> expected{
                {Op::iadd, a + b},
                {Op::imul, a * b},
                {Op::sdiv, b == 0 ? a : a / b},
                {Op::srem, b == 0 ? 0 : a % b},
                {Op::udiv, b == 0 ? a : unsigned_a / unsigned_b},
                {Op::smul_high, (a * b) >> 8},
                {Op::umul_high, (unsigned_a * unsigned_b) >> 8},
                {Op::smin, std::min(a, b)},
                {Op::umin, std::min(unsigned_a, unsigned_b)},
                {Op::shift_right_arithmetic, a >> (b & 7)},
                {Op::leading_zeros, std::countl_zero(unsigned_a)}};
            for (const auto& [op, result] : expected) {
                ASSERT_EQ(evaluate(op, i8, i8, {unsigned_a, unsigned_b}), result & 0xff)
                    << info(op).name << ' ' << a << ' ' << b;
            }
        }
    }
}

TEST(Evaluation, IsDefinedAtTheEndsOfEachRange) {
    constexpr Bits least = Bits{1} << 63;
    constexpr Bits ones = ~Bits{0};
    EXPECT_EQ(evaluate(Op::sdiv, i64, i64, {least, ones}), least);
    EXPECT_EQ(evaluate(Op::srem, i64, i64, {least, ones}), 0);
    EXPECT_EQ(evaluate(Op::umul_high, i64, i64, {ones, ones}), ones - 1);
    EXPECT_EQ(evaluate(Op::smul_high, i64, i64, {least, least}), least / 2);
    EXPECT_EQ(evaluate(Op::convert_signed, i64, i16, {0xffff}), ones);
    EXPECT_EQ(evaluate(Op::to_signed, i64, f64, {bits_of(1e19)}), least - 1);
    EXPECT_EQ(evaluate(Op::to_unsigned, i64, f64, {bits_of(1e20)}), ones);
    EXPECT_EQ(evaluate(Op::to_signed, i8, f32, {bits_of(-128.5F)}), 0x80);
    EXPECT_EQ(evaluate(Op::to_unsigned, i16, f32, {bits_of(-3.0F)}), 0);
    EXPECT_EQ(evaluate(Op::to_signed, i16, f32, {bits_of(std::numeric_limits<float>::quiet_NaN())}),
              0);
}

TEST(Operations, HaveDistinctNamesAndThePropertiesThatTheTableClaims) {
    std::set<std::string_view> names;
    for (const OpInfo& operation : operations()) {
        EXPECT_TRUE(names.insert(operation.name).second) << operation.name;
        const Scalar type = operation.types.operands[0].allowed.contains(i16) ? i16 : f16;
        const Scalar result = operation.types.result.is_tied ? type : boolean;
        const auto apply = [&](Bits a, Bits b) {
            return evaluate(operation.op, result, type, {a, b});
        };
        if (operation.has(OpInfo::commutative)) {
            EXPECT_EQ(apply(0xc123, 0x3456), apply(0x3456, 0xc123)) << operation.name;
        }
        if (const auto number = operation.identity) {
            EXPECT_EQ(apply(0xc123, type == f16 ? real_bits(f16, *number) : *number), 0xc123)
                << operation.name;
        }
    }
}

TEST(Building, FoldsConstantsOfEveryType) {
    Builder builder;
    const auto fold = [&](Op op, Scalar type, Bits a, Bits b) {
        return builder.known(
            builder.compute(op, {builder.constant(type, a), builder.constant(type, b)}));
    };
    EXPECT_EQ(fold(Op::iadd, i8, 200, 100), 44);
    EXPECT_EQ(fold(Op::imul, i16, 300, 300), 24464);
    EXPECT_EQ(fold(Op::shift_left, i64, 1, 40), Bits{1} << 40);
    EXPECT_EQ(fold(Op::sless, i8, 0xff, 0), 1);
    EXPECT_EQ(fold(Op::add, f16, real_bits(f16, 2048), real_bits(f16, 1)), real_bits(f16, 2048));
    EXPECT_TRUE(builder.program().body.empty());
}

TEST(Building, SimplifiesWithoutChangingTheType) {
    Builder builder;
    const Value x = unknown(builder, i8);
    const Value y = unknown(builder, i8);
    const Value zero = builder.constant(i8, 0);
    EXPECT_EQ(builder.compute(Op::imul, {x, zero}), zero);
    EXPECT_EQ(builder.compute(Op::isub, {x, x}), zero);
    EXPECT_EQ(builder.compute(Op::iadd, {zero, x}), x);
    EXPECT_NE(builder.compute(Op::isub, {zero, x}), x);
    EXPECT_EQ(builder.compute(Op::isub, {builder.compute(Op::iadd, {x, y}), x}), y);
    EXPECT_EQ(builder.type(builder.compute(Op::uless, {x, y})), boolean);
}

TEST(Building, ReusesACommutativeOperationWithItsOperandsSwapped) {
    Builder builder;
    const Value x = unknown(builder, f32);
    const Value y = unknown(builder, f32);
    EXPECT_EQ(builder.compute(Op::mul, {x, y}), builder.compute(Op::mul, {y, x}));
    EXPECT_NE(builder.compute(Op::sub, {x, y}), builder.compute(Op::sub, {y, x}));
}

Program halve_if_positive() {
    Builder builder;
    builder.program().group_size = {8, 1, 1};
    const std::uint32_t ids = builder.add_array({Space::invocation_id, "", i32, 3});
    const std::uint32_t values =
        builder.add_array({.space = Space::buffer, .name = "values", .type = f16, .slot = 2});
    const Value index = builder.load(ids, builder.integer(0), 1)[0];
    const Value value = builder.load(values, index, 1)[0];
    builder.only_if(builder.compare(Op::less, builder.constant(f16, 0), value), [&] {
        const Value half = builder.constant(f16, real_bits(f16, 0.5));
        builder.store(values, index, {builder.compute(Op::mul, {value, half})});
    });
    return std::move(builder.program());
}

TEST(Printing, ShowsArraysAndNestedStatements) {
    EXPECT_EQ(print(halve_if_positive()), R"(kernel 8x1x1
@0 = invocation_id i32[3]
@1 = buffer f16[] "values" slot 2
%1: i32 = load @0[0]
%2: f16 = load @1[%1]
%4: bool = less 0.0, %2
if %4 {
  %6: f16 = mul %2, 0.5
  store @1[%1], %6
}
)");
}

TEST(Printing, ShowsVectors) {
    Program program = halve_if_positive();
    vectorize(program, 4);
    remove_dead_code(program);
    const std::string text = print(program);
    EXPECT_TRUE(text.starts_with("kernel 2x1x1\n")) << text;
    for (const char* part :
         {"%2: f16x4 = vector_load @1[", "%6: f16x4 = mul %2, 0.5", "any_lane"}) {
        EXPECT_NE(text.find(part), std::string::npos) << part << " is not in\n" << text;
    }
}

}  // namespace
}  // namespace polyglaze::ir
