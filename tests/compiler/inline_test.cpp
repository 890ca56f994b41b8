// Inlining one program into another, and the serialized form in which stages wait for that.

#include "compiler/ir/inline.hpp"

#include <gtest/gtest.h>

#include "compiler/dsl/statements.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/printer.hpp"
#include "compiler/ir/serialization.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/passes/dead_code.hpp"

namespace polyglaze::ir {
namespace {

/// Stores the sum of the squares below its uniform, which it takes from a table. For a uniform
/// above 4 it stores 100.
Program sum_of_squares() {
    Builder builder;
    const ArrayRef limit(builder, {Space::uniform, "limit", Scalar::i32, 1});
    const ArrayRef squares(builder, {Space::constant, "squares", Scalar::i32, 4, {0, 1, 4, 9}});
    const ArrayRef output(builder, {Space::buffer, "output", Scalar::i32});
    Variable sum(integer(builder, 100));
    only_if(limit[0] <= 4, [&] {
        sum.set(integer(builder, 0));
        for_range(integer(builder, 0), limit[0], 1,
                  [&](Number i) { sum.set(sum.get() + squares[i]); });
    });
    output.store(integer(builder, 0), {sum.get()});
    return builder.program();
}

/// Inlines a program that has one uniform and stores one number, and returns that number.
Number call(const Program& callee, Number argument) {
    Builder& builder = argument.builder();
    Value result = 0;
    const auto load = [&](std::uint32_t, const Values&, std::size_t) {
        return Values{argument.value()};
    };
    const auto store = [&](std::uint32_t, Value, const Values& scalars) { result = scalars[0]; };
    inline_program(builder, callee, {load, store});
    return {builder, result};
}

TEST(Inlining, CallsKeepTheirOwnVariablesAndShareTheirConstants) {
    Builder builder;
    const ArrayRef argument(builder, {Space::uniform, "argument", Scalar::i32, 1});
    const ArrayRef output(builder, {Space::buffer, "output", Scalar::i32});
    const Number first = call(sum_of_squares(), argument[0]);
    const Number second = call(sum_of_squares(), argument[0] + 1);
    output.store(integer(builder, 0), {first, second});

    const Program& program = builder.program();
    verify(program, "inlining");
    EXPECT_EQ(std::ranges::count(program.arrays, Space::constant, &Array::space), 1);
    const std::vector<Bits> sums{0, 0, 1, 5, 14, 100, 100};
    for (std::uint32_t limit = 0; limit < 6; ++limit) {
        const auto uniform = [&](const auto&) { return std::span<const std::uint32_t>(&limit, 1); };
        EXPECT_EQ(interpret(program, uniform), (std::vector{sums[limit], sums[limit + 1]}));
    }
}

TEST(Inlining, ABranchOnAConstantFoldsAndSoDoesWhatItWouldHaveSet) {
    Builder callee;
    const ArrayRef flag(callee, {Space::uniform, "flag", Scalar::i32, 1});
    const ArrayRef output(callee, {Space::buffer, "output", Scalar::i32});
    Variable chosen(integer(callee, 7));
    only_if(flag[0] > 0, [&] { chosen.set(flag[0] * 2); });
    output.store(integer(callee, 0), {chosen.get() + 1});

    Builder builder;
    const Number result = call(callee.program(), integer(builder, 0));
    EXPECT_EQ(builder.known(result.value()), 8);
    remove_dead_code(builder.program());
    EXPECT_TRUE(builder.program().body.empty());
}

TEST(Serialization, AProgramSurvivesPacking) {
    const Program program = sum_of_squares();
    EXPECT_EQ(print(base::Unpacker(base::pack(program)).next<Program>()), print(program));
}

}  // namespace
}  // namespace polyglaze::ir
