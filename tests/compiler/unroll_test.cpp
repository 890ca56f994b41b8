// Unrolling is for GPUs, so here the interpreter stands in for one.

#include "compiler/passes/unroll/unroll.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "compiler/frontend/glslang.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/loop_invariants.hpp"
#include "compiler/passes/simplify/fold.hpp"
#include "compiler/passes/simplify/partial_unroll.hpp"
#include "compiler/passes/trivial_phis.hpp"

namespace polyglaze::ir {
namespace {

Program program_with(std::string_view loop) {
    const std::string source = fmt::format(R"(#version 450
        layout(std430) buffer Output {{ double results[]; }};
        uniform int reach, radius;
        shared int cells[32];
        int tap(int offset) {{ return cells[16 + clamp(offset, -reach, reach)]; }}
        void main() {{
            for (int i = 0; i < 32; ++i) cells[i] = i * i % 13;
            int sum = 1, i = 0;
            {}
            results[0] = sum;
            results[1] = i;
        }})",
                                           loop);
    const spirv::Words module = compiler::compile_glsl(source, "test", compiler::Uncalled::drop);
    Program program = compiler::lower(spirv::inline_and_simplify(module));
    for (Array& array : program.arrays) {
        array.slot = array.name == "reach" ? 0 : 1;
    }
    remove_trivial_phis(program);
    remove_dead_code(program);
    return program;
}

std::vector<Bits> results_of(const Program& program, std::uint32_t reach, std::uint32_t radius) {
    return interpret(program, [&](const std::string& name) {
        return std::span<const std::uint32_t>(name == "reach" ? &reach : &radius, 1);
    });
}

std::size_t tap_count(const Program& program) {
    std::size_t taps = 0;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        taps +=
            is_load(statement) && program.arrays[statement.target].space == Space::shared ? 1 : 0;
    });
    return taps;
}

std::size_t taps_at_constant_indices(const Program& program) {
    std::size_t taps = 0;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        const bool is_tap =
            is_load(statement) && program.arrays[statement.target].space == Space::shared;
        taps += is_tap && program.values[statement.operands[0]].constant ? 1 : 0;
    });
    return taps;
}

TEST(Unrolling, KeepsTheResultsWhetherTheGuessIsRightOrNot) {
    const std::array likely{LikelyValues{0, 2, 4}};
    for (const char* loop : {
             "for (i = -radius; i <= radius; ++i) sum = 3 * sum + tap(i);",
             "for (i = 0; i < 2 * radius + 1; ++i) sum = 3 * sum + tap(i - radius);",
             "for (i = -3; i <= 3; ++i) for (int j = 0; j < 2; ++j) sum = 3 * sum + tap(i + j);",
             "for (i = 1; i <= radius; ++i) { if (tap(i) < 9) sum += tap(-i); }",
             "for (i = 1; i <= radius; ++i) { sum += tap(-i); if (sum > 20) break; }",
             "do { sum = 3 * sum + tap(i); } while (++i < radius);",
         }) {
        const Program rolled = program_with(loop);
        Program unrolled = rolled;
        unroll_taps(unrolled, likely);
        verify(unrolled, "unrolling");
        remove_dead_code(unrolled);
        EXPECT_GT(taps_at_constant_indices(unrolled), 0) << loop;
        for (std::uint32_t both = 0; both < 36; ++both) {
            EXPECT_EQ(results_of(unrolled, both / 6, both % 6),
                      results_of(rolled, both / 6, both % 6))
                << loop;
        }
    }
}

TEST(Unrolling, GuessesTheBoundIfTheReachIsAConstant) {
    const Program rolled = program_with(
        "for (i = -radius; i <= radius; ++i) sum = 3 * sum + cells[16 + clamp(i, -4, 4)];");
    Program unrolled = rolled;
    unroll_taps(unrolled, std::array{LikelyValues{0, 4, 4}});
    verify(unrolled, "unrolling");
    remove_dead_code(unrolled);
    EXPECT_GE(tap_count(unrolled), 9);
    for (std::uint32_t radius = 0; radius < 7; ++radius) {
        EXPECT_EQ(results_of(unrolled, 4, radius), results_of(rolled, 4, radius)) << radius;
    }
}

TEST(Unrolling, OneVersionServesAWideRangeOfReaches) {
    for (const char* loop : {
             "for (i = 1; i <= radius; ++i) sum = 3 * sum + tap(i) - tap(-i);",
             "for (i = -radius; i <= radius; ++i) sum = 3 * sum + tap(i);",
             "for (i = 0; i < radius; ++i) sum = 3 * sum + tap(i - radius / 2);",
             "for (i = 0; i < radius; ++i) sum = 3 * sum + tap(2 * i);",
         }) {
        const Program rolled = program_with(loop);
        Program unrolled = rolled;
        unroll_taps(unrolled, std::array{LikelyValues{0, 3, 14}});
        verify(unrolled, "unrolling");
        remove_dead_code(unrolled);
        EXPECT_GE(tap_count(unrolled), 14) << loop;
        EXPECT_LE(tap_count(unrolled), 31) << loop;
        for (std::uint32_t reach = 0; reach < 16; ++reach) {
            for (const std::uint32_t radius : {reach, reach + 1, 2 * reach + 1}) {
                EXPECT_EQ(results_of(unrolled, reach, radius), results_of(rolled, reach, radius))
                    << loop << " " << reach << " " << radius;
            }
        }
    }
}

TEST(Unrolling, ALoopThatIsUnrolledInPartKeepsItsResultsForAnyCount) {
    for (const char* loop : {
             "for (i = 0; i < radius; ++i) sum = 3 * sum + tap(i);",
             "for (i = -radius; i <= radius; i += reach + 1) sum = 3 * sum + tap(i);",
             "for (i = radius; i > -3; i += -2) sum = 3 * sum + tap(i);",
             "for (i = 0; i < radius; ++i) cells[i + 1] += cells[i]; sum = cells[radius];",
         }) {
        Program rolled = program_with(loop);
        hoist_loop_invariants(rolled, Hoisting::whole_nests);
        simplify(rolled);
        Program unrolled = rolled;
        unroll_partially(unrolled);
        verify(unrolled, "partial unrolling");
        EXPECT_GT(unrolled.values.size(), rolled.values.size()) << loop;
        for (std::uint32_t both = 0; both < 36; ++both) {
            EXPECT_EQ(results_of(unrolled, both / 12, both % 12),
                      results_of(rolled, both / 12, both % 12))
                << loop;
        }
    }
}

TEST(Unrolling, LeavesALoopThatWouldTakeLongToBuild) {
    Program program = program_with(R"(
        for (i = -radius; i <= radius; ++i)
            for (int j = 0; j < 20; ++j) sum = (3 * sum + tap(i)) % 251;)");
    unroll_taps(program, std::array{LikelyValues{0, 2, 4}});
    EXPECT_EQ(taps_at_constant_indices(program), 0);
}

}  // namespace
}  // namespace polyglaze::ir
