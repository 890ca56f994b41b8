// Parallel loops on a CPU: what the optimization passes make of them, and that the results are
// those of plain C++.

#include <gmock/gmock.h>

#include <climits>
#include <cstring>

#include "api/internals.hpp"
#include "compiler/dsl/math.hpp"
#include "compiler/dsl/statements.hpp"
#include "compiler/ir/printer.hpp"
#include "compute/support.hpp"
#include "example_device.hpp"
#include "run_on_device.hpp"

namespace polyglaze::test {
namespace {

using ir::Number;
using ir::Scalar;
using testing::HasSubstr;
using testing::Not;

/// A program with one invocation, which has an input, an output and eight words.
struct RowProgram {
    explicit RowProgram(Scalar type = Scalar::i32)
        : input(builder, {.space = ir::Space::buffer, .type = type, .slot = 1}),
          output(builder, {.space = ir::Space::buffer, .type = type, .slot = 0}) {}

    Number number(std::int64_t value) { return ir::integer(builder, value); }

    /// Stores `compute(x)` at `row + x`, for each x from word 0 to before word 1.
    void fill_row(Number row, const std::function<Number(Number)>& compute) const {
        const Number end = words[1];
        parallel_for(words[0], end, [&](Number x) {
            const Number value = compute(x);
            only_if(x < end, [&] { output.store(row + x, {value}); });
        });
    }

    /// The sum of `term(tap)` for each tap below `count`.
    Number sum_over(Number count, const std::function<Number(Number)>& term) {
        ir::Variable sum(number(0));
        for_range(number(0), count, 1, [&](Number tap) { sum.set(sum.get() + term(tap)); });
        return sum.get();
    }

    /// The optimized program for one of the back end's example devices.
    std::string optimized(std::string_view target = "native") {
        return print(compute::optimize_for({builder.program()}, example_device(target)));
    }

    ir::Builder builder;
    ir::ArrayRef input;
    ir::ArrayRef output;
    ir::ArrayRef words{builder, {.space = ir::Space::uniform, .type = Scalar::i32, .length = 8}};
};

TEST(LaneCounts, FollowTheWidestData) {
    RowProgram bytes(Scalar::i8);
    bytes.fill_row(bytes.number(0), [&](Number x) { return bytes.input[x] + 1; });
    EXPECT_THAT(bytes.optimized(), HasSubstr("i8x64 = iadd"));

    RowProgram long_code(Scalar::f32);
    long_code.fill_row(long_code.number(0), [&](Number x) {
        Number value = long_code.input[x];
        for (int step = 0; step < 300; ++step) {
            value = value * value + step;
        }
        return value;
    });
    EXPECT_THAT(long_code.optimized(), testing::AllOf(HasSubstr("f32x16"), Not(HasSubstr("x32"))));
    EXPECT_THAT(long_code.optimized("native-avx2"), Not(HasSubstr("x16")));
}

TEST(LaneCounts, FillSeveralRegistersInALoopOverTaps) {
    RowProgram program;
    program.fill_row(program.number(0), [&](Number x) {
        return program.sum_over(program.words[2],
                                [&](Number tap) { return program.input[x + tap]; });
    });
    EXPECT_THAT(program.optimized(), HasSubstr("i32x64 = vector_load"));
    EXPECT_THAT(program.optimized("native-avx2"), HasSubstr("i32x32 = vector_load"));
}

TEST(LaneCounts, AreOneForAtomics) {
    RowProgram program;
    program.fill_row(program.number(1), [&](Number x) {
        return program.output.atomic(ir::Op::iadd, program.number(0), {x});
    });
    EXPECT_THAT(program.optimized(), Not(HasSubstr("vector")));
}

TEST(LaneCounts, AreOneForHundredsOfGathers) {
    const auto optimized = [](int gathers) {
        RowProgram program;
        program.fill_row(program.number(0), [&](Number x) {
            Number sum = x;
            for (int scale = 2; scale < gathers + 2; ++scale) {
                sum = sum + program.input[(to_float(x) * scale).to(Scalar::i32, ir::Op::to_signed)];
            }
            return sum;
        });
        return program.optimized();
    };
    EXPECT_THAT(optimized(20), HasSubstr("vector_load"));
    EXPECT_THAT(optimized(300), Not(HasSubstr("vector_load")));
}

TEST(Contraction, StopsAtAFenceAndNeedsTheInstruction) {
    const auto optimized = [](bool has_fence, std::string_view target) {
        RowProgram program(Scalar::f32);
        program.fill_row(program.number(0), [&](Number x) {
            const Number product = program.input[x] * 3;
            return (has_fence ? arithmetic_fence(product) : product) + 1;
        });
        return program.optimized(target);
    };
    EXPECT_THAT(optimized(false, "native"), HasSubstr("multiply_add"));
    EXPECT_THAT(optimized(false, "native-sse2"), Not(HasSubstr("multiply_add")));
    EXPECT_THAT(optimized(true, "native"), Not(HasSubstr("multiply_add")));
    EXPECT_THAT(optimized(true, "native"), Not(HasSubstr("fence")));
}

/// Reads at `word 2 + stride * x`, clamped to words 3 and 4.
void build_clamped_copy(RowProgram& program, int stride) {
    program.fill_row(program.number(0), [&](Number x) {
        return program
            .input[clamp(program.words[2] + x * stride, program.words[3], program.words[4])];
    });
}

TEST(Partitioning, LeavesTheInteriorWithoutTests) {
    for (const int stride : {1, -1}) {
        RowProgram program;
        build_clamped_copy(program, stride);
        const std::string text = program.optimized();
        const std::size_t load = text.find("i32x64 = vector_load");
        const std::string interior = text.substr(load, text.find("vector_store", load) - load);
        EXPECT_THAT(interior, Not(HasSubstr("if "))) << text;
        EXPECT_EQ(interior.find("reverse_lanes") != std::string::npos, stride < 0) << text;
    }
}

TEST(Sinking, TurnsASelectionByAScalarIntoABranch) {
    RowProgram program;
    program.fill_row(program.number(0), [&](Number x) {
        const Number value = program.input[x];
        return select(program.words[2].equals(0), value * value, value ^ 5);
    });
    const std::string text = program.optimized();
    EXPECT_THAT(text, Not(HasSubstr("x64 = select")));
    EXPECT_THAT(text, testing::ContainsRegex("if %[0-9]+ \\{\n *%[0-9]+: i32x64 = imul"));
}

class ParallelLoops : public ComputeTest {
protected:
    static constexpr std::int32_t untouched = -7;

    void SetUp() override {
        ComputeTest::SetUp();
        if (!Internals::of(GetParam())->info().runs_groups_as_loops) {
            GTEST_SKIP() << "the device has no parallel loops";
        }
    }

    /// Returns an output of that length. The input counts from 0 to 999.
    static Ints run(RowProgram& program, const Ints& words, std::size_t length) {
        const auto bytes_of = [](const Ints& numbers) {
            RawBytes bytes(sizeof(std::int32_t) * numbers.size());
            std::memcpy(bytes.data(), numbers.data(), bytes.size());
            return bytes;
        };
        Ints output(length, untouched);
        DeviceRun launch{{program.builder.program()},
                         {bytes_of(output), bytes_of(counting(1000))},
                         {words.begin(), words.end()}};
        launch.words.resize(8);
        const RawBytes bytes = run_on(Internals::of(GetParam()), launch).at(0);
        std::memcpy(output.data(), bytes.data(), bytes.size());
        return output;
    }
};

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(ParallelLoops);

TEST_P(ParallelLoops, EdgesAndInteriorMeetForAnyBounds) {
    for (const int stride : {1, -1, 2}) {
        RowProgram program;
        build_clamped_copy(program, stride);
        for (const auto& [first, end] : {std::pair(0, 300), {5, 133}, {7, 8}, {9, 2}}) {
            for (const int offset : {0, -3, 40, 290, 990, INT_MAX - 100, INT_MIN + 100}) {
                Ints expected(300, untouched);
                for (int x = first; x < end; ++x) {
                    const auto wrapped =
                        static_cast<std::int32_t>(std::int64_t{offset} + std::int64_t{x} * stride);
                    expected[x] = std::clamp(wrapped, 10, 280);
                }
                ASSERT_EQ(run(program, {first, end, offset, 10, 280}, 300), expected)
                    << "stride " << stride << ", from " << first << ", offset " << offset;
            }
        }
    }
}

/// Costs enough to be recorded. It takes `Number`s and unsigned integers.
auto weight_of(auto position, auto tap) {
    const auto mixed = (position * 7 + tap) * (tap + 3);
    return ((mixed ^ (mixed >> 3)) * (position + 1)) & 15;
}

TEST_P(ParallelLoops, WeightsAreReplayedUnlessTheyOverflowTheirTable) {
    constexpr std::uint32_t width = 150;
    constexpr std::uint32_t height = 3;
    RowProgram program;
    for_range(program.number(0), program.number(height), 1, [&](Number y) {
        program.fill_row(y * width, [&](Number x) {
            return program.sum_over(program.words[2], [&](Number tap) {
                const Number sample = program.input[x + y + (tap & 255)];
                return (weight_of(x, tap) + sample) * weight_of(y, tap);
            });
        });
    });
    const std::string text = program.optimized();
    EXPECT_THAT(text, testing::ContainsRegex("shared i32\\[4097\\] \"memo\""));
    EXPECT_THAT(text, testing::ContainsRegex("shared i32\\[[0-9]{5,6}\\] \"memo\""));

    for (const std::uint32_t taps : {0, 1, 9, 1365, 1366, 4096, 4097}) {
        Ints expected;
        for (std::uint32_t i = 0; i < width * height; ++i) {
            const std::uint32_t x = i % width;
            const std::uint32_t y = i / width;
            std::uint32_t sum = 0;
            for (std::uint32_t tap = 0; tap < taps; ++tap) {
                sum += (weight_of(x, tap) + x + y + (tap & 255)) * weight_of(y, tap);
            }
            expected.push_back(static_cast<std::int32_t>(sum));
        }
        ASSERT_EQ(run(program, {0, width, static_cast<std::int32_t>(taps)}, expected.size()),
                  expected)
            << taps << " taps";
    }
}

TEST_P(ParallelLoops, NothingIsReplayedIfTheTapsDependOnRowOrData) {
    constexpr std::uint32_t width = 70;
    RowProgram program;
    for_range(program.number(0), program.number(4), 1, [&](Number y) {
        program.fill_row(y * width, [&](Number x) {
            const auto term = [&](Number tap) { return weight_of(x, tap); };
            return program.sum_over(y + 1, term) +
                   program.sum_over(program.input[x + y] & 7, term) * 1000;
        });
    });
    Ints expected;
    for (std::uint32_t i = 0; i < 4 * width; ++i) {
        const std::uint32_t x = i % width;
        const std::uint32_t y = i / width;
        std::uint32_t sum = 0;
        for (std::uint32_t tap = 0; tap < 8; ++tap) {
            sum += weight_of(x, tap) * ((tap <= y ? 1 : 0) + (tap < ((x + y) & 7) ? 1000 : 0));
        }
        expected.push_back(static_cast<std::int32_t>(sum));
    }
    EXPECT_EQ(run(program, {0, width}, expected.size()), expected);
}

TEST_P(ParallelLoops, EachIterationHasItsOwnLocalArray) {
    RowProgram program;
    const ir::ArrayRef cells(program.builder,
                             {.space = ir::Space::local, .type = Scalar::i32, .length = 4});
    program.fill_row(program.number(0), [&](Number x) {
        for_range(program.number(0), program.number(4), 1,
                  [&](Number cell) { cells.store(cell, {x * cell}); });
        only_if(x > 50, [&] { cells.store(x & 3, {-x}); });
        return cells[program.input[x] & 3] + cells[1];
    });
    Ints expected;
    for (int x = 0; x < 99; ++x) {
        expected.push_back((x > 50 ? -x : x * (x & 3)) + (x > 50 && (x & 3) == 1 ? -x : x));
    }
    EXPECT_EQ(run(program, {0, 99}, expected.size()), expected);
}

POLYGLAZE_COMPUTE_SUITE(ParallelLoops);

}  // namespace
}  // namespace polyglaze::test
