// The verifier must accept a valid program, and reject each way to break it.

#include "compiler/ir/verifier.hpp"

#include <gtest/gtest.h>

#include "common/raises.hpp"
#include "compiler/ir/subgroups.hpp"
#include "compiler/passes/optimize.hpp"
#include "os/environment.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

// The values and the arrays of `program_with`. The first five values are set at its start.
enum : Value { zero, one, flag, word, real, new_word, other_word, new_real, new_byte, lanes, mask };
enum : std::uint32_t { words, reals, cells, uniforms, texture };

Statement compute(Value result, Op op, Values operands) {
    return {Kind::compute, op, 0, {result}, std::move(operands)};
}

Statement copy(Value result, Value operand) {
    return compute(result, Op::copy, {operand});
}

Statement load(Values results, std::uint32_t array, Values address) {
    return {Kind::load, Op::copy, array, std::move(results), std::move(address)};
}

Statement store(std::uint32_t array, Values operands) {
    return {Kind::store, Op::copy, array, {}, std::move(operands)};
}

Statement branch(Value condition, Statements body, Statements otherwise = {}) {
    return {Kind::branch, Op::copy, 0, {}, {condition}, std::move(body), std::move(otherwise)};
}

Statement labeled(Kind kind, std::uint32_t label, Statements body = {}) {
    return {.kind = kind, .target = label, .body = std::move(body)};
}

Statement jump(std::uint32_t label) {
    return labeled(Kind::jump, label);
}

Statement use(Value value) {
    return store(words, {zero, value});
}

Program program_with(const Statements& statements, std::uint32_t vector_width = 1) {
    using enum Scalar;
    Program program{.values = {{i32, 0},
                               {i32, 1},
                               {boolean},
                               {i32},
                               {f32},
                               {i32},
                               {i32},
                               {f32},
                               {i8},
                               {i32, std::nullopt, vector_width},
                               {boolean, std::nullopt, vector_width}},
                    .arrays = {{Space::buffer, "", i32},
                               {Space::buffer, "", f32},
                               {Space::shared, "", i32, 2},
                               {Space::uniform, "", i32, 4},
                               {Space::texture, "", f32}},
                    .body = {load({word}, words, {zero}), load({real}, reals, {zero}),
                             compute(flag, Op::iequal, {word, one})}};
    program.body.insert(program.body.end(), statements.begin(), statements.end());
    return program;
}

testing::AssertionResult rejects(const Program& program, const std::string& problem) {
    return test::raises([&] { verify(program, "the test"); }, {ErrorCode::internal},
                        {"after the test", problem});
}

testing::AssertionResult rejects(const Statements& statements, const std::string& problem) {
    return rejects(program_with(statements), problem);
}

TEST(Verifier, AcceptsVariablesAndValuesThatOutliveTheirBlock) {
    const Statement loop = labeled(Kind::loop, 1,
                                   {compute(other_word, Op::iadd, {new_word, one}),
                                    copy(new_word, other_word), branch(flag, {jump(0)})});
    EXPECT_NO_THROW(
        verify(program_with({branch(flag, {copy(new_word, zero)}, {copy(new_word, one)}),
                             labeled(Kind::block, 0, {loop}), use(other_word)}),
               "the test"));
}

TEST(Verifier, RejectsWrongOperandsAndTypes) {
    EXPECT_TRUE(rejects({compute(new_word, Op::iadd, {word})}, "number of operands"));
    EXPECT_TRUE(rejects({{.kind = Kind::compute, .operands = {word}}}, "number of results"));
    EXPECT_TRUE(rejects({copy(new_word, 99)}, "does not exist"));
    EXPECT_TRUE(rejects({compute(new_word, Op::iadd, {word, real})}, "`%5: i32 = iadd %3, %4`"));
    EXPECT_TRUE(rejects({compute(new_real, Op::iadd, {real, real})}, "operand has the wrong type"));
    EXPECT_TRUE(rejects({compute(new_byte, Op::iadd, {word, one})}, "result has the wrong type"));
    EXPECT_TRUE(rejects({compute(new_word, Op::select, {word, zero, one})}, "wrong type"));
    EXPECT_TRUE(rejects({compute(new_byte, Op::bitcast, {real})}, "the operand's size"));
    EXPECT_TRUE(rejects({branch(word, {})}, "scalar boolean"));
    EXPECT_TRUE(rejects({labeled(Kind::barrier, 0, {use(word)})}, "no nested statements"));
}

TEST(Verifier, RejectsAReadOfWhatSomePathDoesNotSet) {
    const std::string problem = "not set on every path";
    const Statement set = copy(new_word, one);
    EXPECT_TRUE(rejects({use(new_word), set}, problem));
    EXPECT_TRUE(rejects({branch(flag, {set}), use(new_word)}, problem));
    EXPECT_TRUE(rejects({branch(flag, {set}, {use(new_word)})}, problem));
    EXPECT_TRUE(
        rejects({labeled(Kind::block, 0, {branch(flag, {jump(0)}), set}), use(new_word)}, problem));
    EXPECT_TRUE(rejects({labeled(Kind::loop, 0, {use(new_word), set})}, problem));
}

TEST(Verifier, LetsOnlyCopiesSetAValueTwice) {
    const Statement sum = compute(new_word, Op::iadd, {word, one});
    EXPECT_TRUE(rejects({sum, sum}, "set twice"));
    EXPECT_TRUE(rejects({sum, copy(new_word, one)}, "set twice"));
    EXPECT_TRUE(rejects({branch(flag, {copy(new_word, one)}, {sum})}, "set twice"));
    EXPECT_TRUE(rejects({copy(one, word)}, "a constant is set"));
}

TEST(Verifier, RejectsWrongLabels) {
    EXPECT_TRUE(rejects({jump(0)}, "no enclosing"));
    EXPECT_TRUE(rejects({labeled(Kind::block, 0), jump(0)}, "no enclosing"));
    EXPECT_TRUE(rejects({labeled(Kind::block, 0), labeled(Kind::loop, 0)}, "defined twice"));
}

TEST(Verifier, RejectsWrongAccesses) {
    const auto atomic = [](Op op, std::uint32_t array, Value result, Value operand) {
        return Statement{Kind::atomic, op, array, {result}, {zero, operand}};
    };
    EXPECT_TRUE(rejects({store(9, {zero, word})}, "array does not exist"));
    EXPECT_TRUE(rejects({store(words, {zero, real})}, "the array's type"));
    EXPECT_TRUE(rejects({load({new_real}, words, {zero})}, "the array's type"));
    EXPECT_TRUE(rejects({store(words, {real, word})}, "index must be an i32"));
    EXPECT_TRUE(rejects({store(cells, {one, word, word})}, "out of range"));
    EXPECT_TRUE(rejects({store(words, {zero, word, word, word})}, "impossible length"));
    EXPECT_TRUE(rejects({store(uniforms, {zero, word})}, "does not allow"));
    EXPECT_TRUE(rejects({load({new_word, other_word}, uniforms, {zero})}, "single scalars"));
    EXPECT_TRUE(rejects({load({new_real}, texture, {zero})}, "number of operands"));
    EXPECT_TRUE(rejects({load({new_real}, texture, {zero, zero})}, "four components"));
    EXPECT_TRUE(rejects({atomic(Op::imul, words, new_word, one)}, "no atomic form"));
    EXPECT_TRUE(rejects({atomic(Op::iadd, reals, new_real, real)}, "no atomic form"));
    EXPECT_TRUE(rejects({atomic(Op::copy, uniforms, new_word, one)}, "buffers and shared memory"));
}

TEST(Verifier, RejectsWrongSubgroupStatements) {
    using enum SubgroupOp;
    for (const Statement& wrong : {subgroup_statement(ballot, {new_word}, {word}),
                                   subgroup_statement(shuffle, {new_real}, {real, one}),
                                   subgroup_statement(reduce, {new_word}, {word}, Op::isub),
                                   subgroup_statement(reduce, {new_real}, {real}, Op::iadd),
                                   subgroup_statement(barrier, {new_word}, {})}) {
        EXPECT_TRUE(rejects({wrong}, "do not suit the subgroup operation"));
    }
}

TEST(Verifier, KeepsVectorsApartFromScalars) {
    const Statement numbers = compute(lanes, Op::lane_numbers, {});
    const Statement compare = compute(mask, Op::uless, {lanes, word});
    const auto rejects_after_those = [&](const Statement& statement, const std::string& problem) {
        return rejects(program_with({numbers, compare, statement}, 8), problem);
    };
    EXPECT_NO_THROW(verify(
        program_with({numbers, compare, compute(lanes, Op::select, {mask, one, lanes})}, 8), ""));
    EXPECT_TRUE(rejects({numbers}, "must be a vector"));
    EXPECT_TRUE(rejects_after_those(copy(new_word, lanes), "must be a vector"));
    EXPECT_TRUE(rejects_after_those(compute(new_word, Op::first_lane, {word}), "reduction"));
    EXPECT_TRUE(rejects_after_those(branch(mask, {}), "scalar boolean"));
    EXPECT_TRUE(rejects_after_those(use(lanes), "scalar access"));
    EXPECT_TRUE(rejects(program_with({compare, numbers}, 8), "not set"));
    EXPECT_TRUE(rejects(program_with({}, 6), "power of two"));
}

TEST(Verifier, RejectsVectorsOfUnlikeWidths) {
    Program program = program_with(
        {compute(lanes, Op::lane_numbers, {}), compute(mask, Op::uless, {lanes, word})}, 8);
    program.values[mask].lanes = 16;
    EXPECT_TRUE(rejects(program, "differ in their number of lanes"));
}

TEST(Verifier, LetsNothingLeaveAParallelLoop) {
    const auto parallel = [](Value index, Statements body) {
        return Statement{Kind::parallel_loop, Op::copy, 0, {index}, {zero, word}, std::move(body)};
    };
    const Statement set = copy(other_word, new_word);
    EXPECT_NO_THROW(verify(program_with({parallel(new_word, {set, use(other_word)})}), ""));
    EXPECT_TRUE(rejects({parallel(new_word, {set}), use(other_word)}, "not set"));
    EXPECT_TRUE(rejects({parallel(new_word, {}), use(new_word)}, "not set"));
    EXPECT_TRUE(rejects({copy(other_word, one), parallel(new_word, {set})}, "from outside"));
    EXPECT_TRUE(
        rejects({labeled(Kind::block, 0, {parallel(new_word, {jump(0)})})}, "no enclosing"));
    EXPECT_TRUE(rejects({parallel(new_word, {parallel(other_word, {})})}, "another parallel loop"));
}

TEST(Verifier, RunsInThePipelineOfAllTests) {
    ASSERT_EQ(os::environment("POLYGLAZE_VERIFY_IR"), "1") << "set it, as ctest does";
    Program program = program_with({use(new_word)});
    EXPECT_TRUE(test::raises([&] { optimize(program, {}, {}, 1); }, {ErrorCode::internal},
                             {"after building"}));
}

}  // namespace
}  // namespace polyglaze::ir
