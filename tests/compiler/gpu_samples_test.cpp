// What a GPU does with stored samples: moving bytes, packing lanes, and tables in shared memory.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "api/internals.hpp"
#include "compiler/dsl/math.hpp"
#include "compiler/dsl/statements.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/verifier.hpp"
#include "compiler/passes/narrow/byte_moves.hpp"
#include "compiler/passes/simplify/fold.hpp"
#include "device/harness.hpp"
#include "example_device.hpp"
#include "run_on_device.hpp"

namespace polyglaze::test::gpu_samples {
namespace {

using ir::ArrayRef;
using ir::Number;
using ir::Numbers;
using ir::Op;
using ir::Scalar;
using ir::Space;

std::size_t count_of(Op op, const ir::Program& program) {
    std::size_t count = 0;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        count += statement.kind == ir::Statement::Kind::compute && statement.op == op ? 1 : 0;
    });
    return count;
}

Number random_move(std::mt19937& random, Number a, Number b) {
    constexpr std::array<std::int64_t, 5> masks{0xff, 0xffff, 0xff00ff, 0xff00, 0xff0};
    const std::int64_t mask = masks.at(random() % masks.size());
    const auto bits = static_cast<std::int64_t>(4 * (random() % 8));
    switch (random() % 7) {
        case 0: return a << bits;
        case 1: return a >> bits;
        case 2: return a & mask;
        case 3: return (a & mask) | (b & (~mask & 0x7fffffff));
        case 4: return (a & mask) + (b << 16);
        case 5: return resized(resized(a, Scalar::i16) * 256, Scalar::i32);
        default: return float_bits(ir::from_unorm_code(a & (mask & 0xffff), 8));
    }
}

ir::Program random_moves(std::mt19937& random) {
    ir::Builder builder;
    const ArrayRef input(builder, {Space::uniform, "words", Scalar::i32, 3});
    const ArrayRef output(builder, {Space::buffer, "", Scalar::i32});
    Numbers words{input[0], input[1], input[2]};
    for (int index = 0; index < 24; ++index) {
        const Number first = words[random() % words.size()];
        const Number second = words[random() % words.size()];
        words.push_back(random_move(random, first, second));
        output.store(integer(builder, index), {words.back()});
    }
    return std::move(builder.program());
}

TEST(ByteMoves, KeepTheBitsOfRandomPrograms) {
    std::mt19937 random(1);
    std::size_t permutations = 0;
    for (int round = 0; round < 200; ++round) {
        std::array<std::uint32_t, 3> words{};
        std::ranges::generate(words, std::ref(random));
        const auto uniforms = [&](const std::string&) { return std::span(std::as_const(words)); };
        const ir::Program plain = random_moves(random);
        ir::Program combined = plain;
        ir::expose_samples(combined);
        ir::combine_byte_moves(combined, {.has_byte_permutation = round % 2 == 0});
        ir::simplify(combined);
        ir::verify(combined, "combining");
        ASSERT_EQ(ir::interpret(combined, uniforms), ir::interpret(plain, uniforms)) << round;
        permutations += count_of(Op::permute_bytes, combined);
    }
    EXPECT_GT(permutations, 200);
}

/// It does not divide the length of a table.
constexpr std::int64_t invocations = 96;
constexpr std::int64_t rows = 4;

/// One work group that makes a word from each RGBA8 pixel of a few rows.
class PixelKernel {
public:
    PixelKernel() { builder_.program().group_size = {invocations, 1, 1}; }

    ir::Builder& builder() { return builder_; }
    Number column() const { return ids_[0]; }

    Numbers load(Number row) const {
        const Numbers codes = ir::unpack_codes({input_[row * invocations + column()]}, 8);
        return ir::map_components({codes},
                                  [](const Numbers& x) { return ir::from_unorm_code(x[0], 8); });
    }

    compute::KernelProgram finish(const std::function<Number(Number row)>& word_of) {
        // The group's number is 0, and keeps the loop from being unrolled.
        const ArrayRef group(builder_, {Space::group_id, "", Scalar::i32, 3});
        for_range(group[0], integer(builder_, rows), 1,
                  [&](Number row) { output_.store(row * invocations + column(), {word_of(row)}); });
        return {builder_.program(), {.optimizes_samples = true, .is_reproducible = true}};
    }

private:
    ir::Builder builder_;
    ArrayRef ids_{builder_, {Space::invocation_id, "", Scalar::i32, 3}};
    ArrayRef input_{builder_, {.space = Space::buffer, .type = Scalar::i32, .slot = 0}};
    ArrayRef output_{builder_, {.space = Space::buffer, .type = Scalar::i32, .slot = 1}};
};

/// Adds up a power of each channel. With `scratch_words`, each sum passes through shared memory.
compute::KernelProgram sum_of_powers(std::uint64_t scratch_words) {
    PixelKernel kernel;
    return kernel.finish([&](Number row) {
        Number sum = real(kernel.builder(), 0);
        for (const Number sample : kernel.load(row)) {
            sum = sum + pow(sample + 0.25, 2.5);
        }
        if (scratch_words > 0) {
            const ArrayRef scratch(kernel.builder(),
                                   {Space::shared, "", Scalar::f32, scratch_words});
            scratch.store(kernel.column(), {sum});
            kernel.builder().barrier();
            sum = scratch[kernel.column()];
        }
        return float_bits(sum);
    });
}

/// The maximum of each pixel and the one above, which a local array remembers. Shared memory then
/// mirrors the row.
compute::KernelProgram mirrored_maxima() {
    PixelKernel kernel;
    ir::Builder& builder = kernel.builder();
    const ArrayRef cells(builder, {Space::shared, "", Scalar::f32, 4 * invocations});
    const Number zero = integer(builder, 0);
    std::vector<ArrayRef> above;
    while (above.size() < 4) {
        above.emplace_back(builder, ir::Array{Space::local, "", Scalar::f32, 1});
        above.back().store(zero, {real(builder, 0)});
    }
    return kernel.finish([&](Number row) {
        Numbers maxima;
        for (const Number sample : kernel.load(row)) {
            const ArrayRef& earlier = above[maxima.size()];
            maxima.push_back(max(earlier[0], sample));
            earlier.store(zero, {sample});
        }
        builder.barrier();
        cells.store(kernel.column(), maxima);
        builder.barrier();
        const Numbers mirrored = cells.load((invocations - 1) - kernel.column(), 4);
        const auto encode = [](const Numbers& x) { return ir::unorm_code(x[0], 8); };
        return ir::pack_codes(ir::map_components({mirrored}, encode), 8)[0];
    });
}

/// The lengths of the tables that `sum_of_powers` gets on an NVIDIA GPU, which prefers 40 KiB.
std::vector<std::uint64_t> tables_beside(std::uint64_t scratch_kib) {
    const ir::Program program =
        compute::optimize_for(sum_of_powers(256 * scratch_kib), example_device("cuda"));
    std::vector<std::uint64_t> lengths;
    for (const ir::Array& array : program.arrays) {
        if (array.name == "table") {
            lengths.push_back(array.length);
        }
    }
    return lengths;
}

TEST(SharedTables, ServeAllChannelsWithAsManyCopiesAsThereIsRoomFor) {
    using Lengths = std::vector<std::uint64_t>;
    EXPECT_EQ(tables_beside(0), Lengths{256});
    EXPECT_EQ(tables_beside(1), Lengths{32UL * 256});
    EXPECT_EQ(tables_beside(20), Lengths{16UL * 256});
    EXPECT_EQ(tables_beside(39), Lengths{256});
    EXPECT_EQ(tables_beside(48), Lengths{});
}

TEST(PackedLanes, TakeTwoChannelsAtOnceWhereTheDeviceCan) {
    const ir::Program paired = compute::optimize_for(mirrored_maxima(), example_device("cuda"));
    const ir::Program single =
        compute::optimize_for(mirrored_maxima(), example_device("cuda-minimal"));
    EXPECT_GT(count_of(Op::pair_umax, paired), 0);
    EXPECT_EQ(count_of(Op::umax, single), 2 * count_of(Op::pair_umax, paired));
    EXPECT_EQ(count_of(Op::max, paired) + count_of(Op::umax, paired), 0);
}

class GpuSamples : public testing::TestWithParam<Device> {
protected:
    static const runtime::DevicePtr& device() { return Internals::of(GetParam()); }

    void SetUp() override {
        if (!device()->info().has_buffers || device()->info().runs_groups_as_loops) {
            GTEST_SKIP() << "the device does not run work groups as a GPU does";
        }
        std::mt19937 random(1);
        std::ranges::generate(pixels_, [&] { return static_cast<std::uint8_t>(random()); });
    }

    const RawBytes& pixels() const { return pixels_; }

    RawBytes result_of(const compute::KernelProgram& kernel) const {
        return run_on(device(), {kernel, {pixels_, pixels_}}).at(1);
    }

private:
    RawBytes pixels_ = RawBytes(4 * rows * invocations);
};

TEST_P(GpuSamples, TablesKeepEveryBit) {
    compute::KernelProgram kernel = sum_of_powers(0);
    const RawBytes looked_up = result_of(kernel);
    kernel.options.optimizes_samples = false;
    EXPECT_EQ(looked_up, result_of(kernel));
    EXPECT_EQ(looked_up, result_of(sum_of_powers(256))) << "with copies of the table";
    for (std::size_t first = 0; first < looked_up.size(); first += 4) {
        double expected = 0;
        for (const std::uint8_t code : std::span(pixels()).subspan(first, 4)) {
            expected += std::pow(code / 255.0 + 0.25, 2.5);
        }
        float sum = 0;
        std::memcpy(&sum, &looked_up[first], sizeof sum);
        ASSERT_NEAR(sum, expected, 1e-3) << first;
    }
}

TEST_P(GpuSamples, PackedMaximaPassThroughArrays) {
    const auto at = [this](std::int64_t row, std::int64_t column, std::int64_t channel) {
        return pixels()[4 * (std::max<std::int64_t>(row, 0) * invocations + column) + channel];
    };
    RawBytes expected;
    for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t column = invocations; column-- > 0;) {
            for (std::int64_t channel = 0; channel < 4; ++channel) {
                expected.push_back(
                    std::max(at(row - 1, column, channel), at(row, column, channel)));
            }
        }
    }
    EXPECT_EQ(result_of(mirrored_maxima()), expected);
}

POLYGLAZE_DEVICE_SUITE(GpuSamples);

}  // namespace
}  // namespace polyglaze::test::gpu_samples
