// Vector accesses, in each of the ways that the back end makes them; barriers; and outlining.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "compiler/backends/llvm/writer.hpp"
#include "compiler/dsl/statements.hpp"
#include "cpu_kernel.hpp"
#include "vector_program.hpp"

namespace polyglaze::test {
namespace {

using ir::Bits;
using ir::Op;
using ir::Scalar;
using ir::Space;
using Elements = std::vector<Bits>;

constexpr std::uint32_t lane_total = 2048;
constexpr std::array element_types{Scalar::i8, Scalar::i16, Scalar::i32, Scalar::i64};

class VectorAccesses : public InstructionSetTest {
protected:
    Elements random_elements(Scalar type, std::size_t count) {
        Elements elements(count);
        std::ranges::generate(elements, [&] { return ir::truncate(type, random_()); });
        return elements;
    }

    /// Stretches of 64 indices up to `last`, which rise, fall or jump about. Some are clamped.
    Elements random_indices(std::int64_t last) {
        Elements indices;
        while (indices.size() < lane_total) {
            const auto start = static_cast<double>(random_() % (last + 1));
            const double step =
                std::uniform_real_distribution<>(-1, 1)(random_) * (1 << random_() % 7);
            const std::uint64_t jitter = random_() % 4 == 0 ? 1 + random_() % 9 : 1;
            for (int lane = 0; lane < 64; ++lane) {
                const auto index = static_cast<std::int64_t>(start + step * lane);
                indices.push_back(std::clamp<std::int64_t>(
                    index + static_cast<std::int64_t>(random_() % jitter), 0, last));
            }
        }
        return indices;
    }

    /// Has `check` compare a buffer with what is expected.
    void expect(std::uint32_t buffer, Elements expected, std::string description) {
        checks_.push_back({buffer, std::move(expected), std::move(description)});
    }

    void expect_runs(VectorProgram& built, const ir::Values& run, const Elements& source,
                     const Elements& indices) {
        Elements expected;
        for (const Bits index : indices) {
            std::copy_n(&source[index], run.size(), std::back_inserter(expected));
        }
        const Scalar type = built.emit.type(run[0]);
        const std::uint32_t output = built.add_buffer(type, Elements(expected.size()));
        built.store(output, built.first(run.size()), run);
        expect(
            output, expected,
            fmt::format("runs of {} from {} of {}", run.size(), source.size(), ir::name_of(type)));
    }

    void check(VectorProgram& built, std::uint32_t lanes,
               const std::vector<std::uint32_t>& words = {}) {
        CpuKernel(built.program, GetParam()).run(built.buffers, lane_total / lanes, words);
        for (const Check& one : std::exchange(checks_, {})) {
            EXPECT_TRUE(built.contents(one.buffer) == one.expected)
                << one.description << ", with " << lanes << " lanes";
        }
    }

    static std::array<std::uint32_t, 2> lane_counts() {
        return {4, 2 * hal::vector_width_of(GetParam())};
    }

private:
    struct Check {
        std::uint32_t buffer;
        Elements expected;
        std::string description;
    };

    std::mt19937_64 random_{18};
    std::vector<Check> checks_;
};

TEST_P(VectorAccesses, GathersReadNothingBeyondABuffer) {
    for (const std::uint32_t lanes : lane_counts()) {
        VectorProgram built(lanes);
        for (const Scalar type : element_types) {
            for (std::uint32_t run = 1; run <= ir::max_run_length; ++run) {
                const Elements source = random_elements(type, 3001);
                const Elements indices = random_indices(std::ssize(source) - run);
                const ir::Value shifted = built.emit.compute(
                    Op::isub, {built.input(Scalar::i32, indices), built.emit.integer(50)});
                const ir::Values loaded = built.load(built.add_buffer(type, source),
                                                     {shifted, built.emit.integer(50)}, run);
                expect_runs(built, loaded, source, indices);
            }
        }
        check(built, lanes);
    }
}

TEST_P(VectorAccesses, EvenlySpacedRunsAreReadUpToTheEndOfABuffer) {
    for (const std::uint32_t lanes : lane_counts()) {
        VectorProgram built(lanes);
        ir::Emitter& emit = built.emit;
        const ir::Value lane = emit.variable(Scalar::i32, lanes);
        emit.set(lane, Op::lane_numbers, {});
        for (const Scalar type : {Scalar::i8, Scalar::i16, Scalar::i32}) {
            for (std::uint32_t run = 1; run <= ir::max_run_length; ++run) {
                const std::uint32_t spacing = 2 * run;
                Elements indices;
                while (indices.size() < lane_total) {
                    indices.push_back(indices.size() * spacing);
                }
                const Elements source = random_elements(type, indices.back() + run);
                const ir::Values address{emit.compute(Op::imul, {lane, emit.integer(spacing)}),
                                         built.first(spacing)};
                expect_runs(built, built.load(built.add_buffer(type, source), address, run), source,
                            indices);
            }
        }
        check(built, lanes);
    }
}

// Indices that are multiples of a uniform count as rows, whose gathers share their fetches.
TEST_P(VectorAccesses, GathersAcrossRowsShareFetchesOnlyWhereThatIsRight) {
    constexpr std::uint32_t lanes = 16;
    constexpr std::uint32_t stride = 3;
    constexpr std::uint32_t steps = 11;
    VectorProgram built(lanes);
    ir::Emitter& emit = built.emit;
    const ir::Value pitch = emit.variable(Scalar::i32);
    emit.append({ir::Statement::Kind::load,
                 Op::copy,
                 built.add_array({Space::uniform, "", Scalar::i32, 1}),
                 {pitch},
                 {emit.integer(0)}});
    for (const auto& [type, run] :
         {std::pair{Scalar::i8, 1U}, {Scalar::i8, 3}, {Scalar::i16, 1}, {Scalar::i32, 1}}) {
        const Elements rows = random_indices(300);
        const Elements source = random_elements(type, stride * 300 + steps - 1 + run);
        const ir::Value first = emit.compute(Op::imul, {built.input(Scalar::i32, rows), pitch});
        const std::uint32_t image = built.add_buffer(type, source);
        for (const std::uint32_t spread : {1U, 2U, 4U, 8U, steps}) {
            Elements columns = random_elements(Scalar::i32, lane_total);
            Elements indices;
            for (Bits& column : columns) {
                column %= spread;
                indices.push_back(stride * rows[indices.size()] + column);
            }
            const ir::Value index =
                emit.compute(Op::iadd, {first, built.input(Scalar::i32, columns)});
            expect_runs(built, built.load(image, {index}, run), source, indices);
        }

        Elements walked;
        for (std::size_t i = 0; i < std::size_t{steps} * lane_total; ++i) {
            std::copy_n(&source[stride * rows[i % lane_total] + i / lane_total], run,
                        std::back_inserter(walked));
        }
        const std::uint32_t output = built.add_buffer(type, Elements(walked.size()));
        emit.counted_loop(
            emit.integer(0), emit.integer(steps), 1, [&, length = run](ir::Value step) {
                const ir::Value row =
                    emit.compute(Op::imul, {step, emit.integer(length * lane_total)});
                built.store(output, emit.compute(Op::iadd, {row, built.first(length)}),
                            built.load(image, {first, step}, length));
            });
        expect(output, walked, fmt::format("a walk in runs of {} {}", run, ir::name_of(type)));
    }
    check(built, lanes, {stride});
}

TEST_P(VectorAccesses, TablesOfAnyLengthAreLookedUp) {
    for (const std::uint32_t lanes : {8, 64}) {
        VectorProgram built(lanes);
        for (const Scalar type : {Scalar::i8, Scalar::i16, Scalar::i32}) {
            for (const std::uint32_t length : {3, 32, 100, 256, 600}) {
                const Elements table = random_elements(type, length);
                const Elements indices = random_indices(length - 1);
                const std::uint32_t array =
                    built.add_array({Space::constant, "", type, length, table});
                expect_runs(built, built.load(array, {built.input(Scalar::i32, indices)}), table,
                            indices);
            }
        }
        check(built, lanes);
    }
}

TEST_P(VectorAccesses, DynamicArraysAreApartAndGatheredTogether) {
    constexpr std::uint32_t lanes = 32;
    constexpr std::uint32_t length = 8 * lanes;
    VectorProgram built(lanes);
    const Elements indices = random_indices(length - 1);
    std::vector<std::pair<std::uint32_t, Elements>> arrays;
    for (const Scalar type : {Scalar::i8, Scalar::i8, Scalar::i32, Scalar::i32, Scalar::i32}) {
        const auto& [array, source] = arrays.emplace_back(
            built.add_array({Space::shared, "", type}), random_elements(type, length));
        const std::uint32_t buffer = built.add_buffer(type, source);
        for (std::uint32_t first = 0; first < length; first += lanes) {
            built.store(array, built.emit.integer(first),
                        built.load(buffer, {built.emit.integer(first)}));
        }
    }
    const ir::Value index = built.input(Scalar::i32, indices);
    std::vector<ir::Values> loaded;
    loaded.reserve(arrays.size());
    for (const auto& [array, source] : arrays) {
        loaded.push_back(built.load(array, {index}));
    }
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        expect_runs(built, loaded[i], arrays[i].second, indices);
    }
    check(built, lanes, {length});
}

TEST_P(VectorAccesses, StoresSkipInactiveLanes) {
    // The last lanes are inactive, and lie beyond the buffers.
    constexpr std::uint32_t stored = lane_total - 3;
    Elements active = random_elements(Scalar::boolean, lane_total);
    std::fill_n(active.begin(), 128, 1);
    std::fill(active.begin() + stored, active.end(), 0);
    for (const std::uint32_t lanes : lane_counts()) {
        VectorProgram built(lanes);
        const ir::Value mask = built.input(Scalar::boolean, active);
        for (std::size_t i = 0; i < element_types.size() * ir::max_run_length; ++i) {
            const Scalar type = element_types.at(i / ir::max_run_length);
            const std::uint32_t run = 1 + i % ir::max_run_length;
            const Elements source = random_elements(type, std::size_t{run} * lane_total);
            Elements indices(lane_total);
            Elements expected(std::size_t{run} * stored);
            for (std::size_t lane = 0; lane < stored; ++lane) {
                indices[lane] = lane * run;
                std::copy_n(&source[lane * run], active[lane] * run, &expected[lane * run]);
            }
            const ir::Values runs =
                built.load(built.add_buffer(type, source), {built.first(run)}, run);
            for (const ir::Value index : {built.first(run), built.input(Scalar::i32, indices)}) {
                const std::uint32_t output = built.add_buffer(type, Elements(expected.size()));
                built.store(output, index, runs, mask);
                expect(output, expected, fmt::format("runs of {} {}", run, ir::name_of(type)));
            }
        }
        check(built, lanes);
    }
}

TEST_P(VectorAccesses, NarrowSamplesAreExtendedAndTruncated) {
    for (const std::uint32_t lanes : {hal::vector_width_of(GetParam()), ir::max_lanes}) {
        VectorProgram built(lanes);
        for (const Scalar type : {Scalar::i8, Scalar::i16}) {
            for (std::uint32_t run = 2; run <= ir::max_run_length; ++run) {
                const Elements words = random_elements(Scalar::i32, std::size_t{run} * lane_total);
                Elements samples = words;
                for (Bits& sample : samples) {
                    sample = ir::truncate(type, sample);
                }
                const auto copy = [&](Scalar from, const Elements& source, Scalar to, Scalar data) {
                    const ir::Values runs =
                        built.load(built.add_buffer(from, source), {built.first(run)}, run);
                    for (const ir::Value member : runs) {
                        built.program.values[member].type = data;
                    }
                    const std::uint32_t output = built.add_buffer(to, Elements(source.size()));
                    built.store(output, built.first(run), runs);
                    expect(output, samples,
                           fmt::format("runs of {} {} to {}", run, ir::name_of(from),
                                       ir::name_of(to)));
                };
                copy(type, samples, Scalar::i32, Scalar::i32);
                copy(Scalar::i32, words, type, Scalar::i32);
                copy(type, samples, type, type);
            }
        }
        check(built, lanes);
    }
}

INSTANTIATE_TEST_SUITE_P(, VectorAccesses, VectorAccesses::all(), VectorAccesses::name_of);

using Barriers = InstructionSetTest;

/// Numbers travel around a ring of invocations, each of which sums them in a local array. The
/// invocations outside the ring end before the first barrier.
ir::Program ring_of(std::uint32_t members, std::uint32_t rounds) {
    ir::Builder builder;
    builder.program().group_size = {4, 3, 1};
    const ir::ArrayRef ids(builder, {Space::invocation_id, "", Scalar::i32, 3});
    const ir::ArrayRef ring(builder, {Space::shared, "", Scalar::i32, members});
    const ir::ArrayRef sum(builder, {Space::local, "", Scalar::i32, 1});
    const ir::ArrayRef totals(builder, {Space::buffer, "", Scalar::i32});
    const ir::Number zero = integer(builder, 0);
    const ir::Number id = ids[0] + ids[1] * 4;
    only_if(id < members, [&] {
        ir::Variable held(id * id);
        sum.store(zero, {zero});
        for_range(zero, zero + rounds, 1, [&](ir::Number round) {
            ring.store(id, {held.get()});
            builder.barrier();
            held.set(ring[(id + 1) % members]);
            sum.store(zero, {sum[0] + held.get() * round});
            builder.barrier();
        });
        totals.atomic(Op::iadd, id, {sum[0]});
    });
    return builder.program();
}

TEST_P(Barriers, KeepEachInvocationsValues) {
    constexpr std::uint32_t members = 10;
    constexpr std::uint32_t rounds = 7;
    constexpr std::uint32_t groups = 3;
    std::vector<std::string> buffers{std::string(std::size_t{4} * members, '\0')};
    CpuKernel(ring_of(members, rounds), GetParam()).run(buffers, groups);
    std::array<std::uint32_t, members> expected{};
    for (std::uint32_t i = 0; i < members * rounds; ++i) {
        const std::uint32_t origin = (i / rounds + i % rounds + 1) % members;
        expected.at(i / rounds) += groups * origin * origin * (i % rounds);
    }
    EXPECT_EQ(buffers[0], std::string(reinterpret_cast<char*>(expected.data()), sizeof expected));
}

INSTANTIATE_TEST_SUITE_P(, Barriers, Barriers::all(), Barriers::name_of);

using LongPrograms = InstructionSetTest;

TEST_P(LongPrograms, PassTheirValuesBetweenModules) {
    constexpr std::uint32_t groups = 8;
    const auto scrambled = [](auto number, auto addend) {
        for (int i = 0; i < 200; ++i) {
            number = (number * 33 + addend) ^ i;
        }
        return number;
    };
    ir::Builder builder;
    const ir::Number id = ir::ArrayRef(builder, {Space::group_id, "", Scalar::i32, 3})[0];
    ir::Variable state(id + 5);
    std::array<std::uint32_t, groups> expected{};
    std::iota(expected.begin(), expected.end(), 5);
    for (const std::uint32_t bit : {1, 2, 4}) {
        only_if((id & bit).equals(0), [&] { state.set(scrambled(state.get(), id)); });
        for (std::uint32_t group = 0; group < groups; ++group) {
            expected.at(group) =
                (group & bit) == 0 ? scrambled(expected.at(group), group) : expected.at(group);
        }
    }
    ir::ArrayRef(builder, {Space::buffer, "", Scalar::i32}).store(id, {state.get()});

    const std::string text = compiler::llvm::write_kernel(builder.program(), GetParam()).bytes;
    EXPECT_EQ(native::split_into_modules(text).size(), 3);
    std::vector<std::string> buffers{std::string(sizeof expected, '\0')};
    CpuKernel(builder.program(), GetParam()).run(buffers, groups);
    EXPECT_EQ(buffers[0], std::string(reinterpret_cast<char*>(expected.data()), sizeof expected));
}

INSTANTIATE_TEST_SUITE_P(, LongPrograms, LongPrograms::all(), LongPrograms::name_of);

}  // namespace
}  // namespace polyglaze::test
