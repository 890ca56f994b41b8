// Atomic operations on floats and on 64 bits. Their terms are whole numbers, whose sum is exact in
// any order.

#include <cmath>
#include <limits>

#include "optional_features.hpp"

namespace polyglaze::test {
namespace {

class Atomics : public OptionalFeatureTest {};
POLYGLAZE_COMPUTE_SUITE(Atomics);

TEST_P(Atomics, FloatsAddUpInBuffersAndSharedMemory) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 64) in;
        layout(std430) buffer In { int terms[]; };
        layout(std430) buffer Totals { float counter; float sums[4]; float tickets[]; };
        shared float partial[4];
        void main() {
            uint own = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
            if (own < 4) partial[own] = 0.0;
            barrier();
            atomicAdd(partial[terms[i] & 3], float(terms[i] >> 22));
            tickets[i] = atomicAdd(counter, 1.0);
            barrier();
            if (own < 4) atomicAdd(sums[own], partial[own]);
        })");
    const Ints terms = random_integers<std::int32_t>(512, 1);
    const Buffer totals = Buffer::from(Floats(517));
    launch(kernel, 8, {{"terms", Buffer::from(terms)}, {"Totals", totals}});

    Floats expected{512, 0, 0, 0, 0};
    for (std::size_t i = 0; i < terms.size(); ++i) {
        expected[1 + (terms[i] & 3)] += static_cast<float>(terms[i] >> 22);
        expected.push_back(static_cast<float>(i));
    }
    Floats found = totals.read<float>();
    std::sort(found.begin() + 5, found.end());
    EXPECT_EQ(found, expected);
}

TEST_P(Atomics, FloatsHaveMinimumMaximumAndExchange) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 32) in;
        layout(std430) buffer Data { float least, most, not_a_number, held[]; };
        shared float slot;
        void main() {
            uint i = gl_LocalInvocationID.x;
            if (i == 0) slot = 100.0;
            barrier();
            atomicMin(least, float(i) - 20.0);
            atomicMax(most, float(i) - 40.0);
            atomicAdd(not_a_number, 1.0);
            held[i] = atomicExchange(slot, float(i));
            barrier();
            if (i == 0) held[32] = slot;
            atomicAdd(held[1000 + i], 1.0);  // Out of range.
        })");
    Floats data{5, -50, std::numeric_limits<float>::quiet_NaN()};
    data.resize(36);
    const Buffer buffer = Buffer::from(data);
    launch(kernel, 1, {{"Data", buffer}});

    data = buffer.read<float>();
    EXPECT_EQ(data[0], -20);
    EXPECT_EQ(data[1], -9);
    EXPECT_TRUE(std::isnan(data[2]));
    Ints held = counting(32);
    held.push_back(100);
    EXPECT_TRUE(std::is_permutation(held.begin(), held.end(), data.begin() + 3));
}

TEST_P(Atomics, AnImageOfFloatsAddsUp) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 32) in;
        layout(r32f) uniform image2D bins;
        void main() { imageAtomicAdd(bins, ivec2(gl_LocalInvocationID.x % 3, 0), 0.5); })");
    const Texture bins(2, 1, {TexelType::f32, 1});
    bins.texels().write(Floats{1, 2});
    launch(kernel, 2, {{"bins", bins}});
    EXPECT_EQ(bins.texels().read<float>(), (Floats{12, 13}));
}

TEST_P(Atomics, IntegersOf64BitsWorkOrAreDeclined) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 32) in;
        layout(std430) buffer In { int64_t terms[]; };
        layout(std430) buffer Out { int64_t sum, least; uint64_t most, parity, swapped; };
        shared int64_t partial;
        void main() {
            int64_t term = terms[gl_GlobalInvocationID.x];
            if (gl_LocalInvocationID.x == 0) partial = 0;
            barrier();
            atomicAdd(partial, term >> 8);
            atomicMin(least, term);
            atomicMax(most, uint64_t(term));
            atomicXor(parity, uint64_t(term));
            atomicCompSwap(swapped, 0ul, 1ul << 40);
            barrier();
            if (gl_LocalInvocationID.x == 0) atomicAdd(sum, partial);
        })");
    using Longs = std::vector<std::int64_t>;
    const Longs terms = random_integers<std::int64_t>(128, 2);
    const Buffer result = Buffer::from(Longs(5));
    if (!launch_with_64_bits(kernel, 4, {{"terms", Buffer::from(terms)}, {"Out", result}},
                             "64-bit atomics")) {
        return;
    }
    const auto as_unsigned = [](std::int64_t term) { return static_cast<std::uint64_t>(term); };
    Longs expected{0, std::ranges::min(terms), std::ranges::max(terms, {}, as_unsigned), 0,
                   std::int64_t{1} << 40};
    for (const std::int64_t term : terms) {
        expected[0] += term >> 8;
        expected[3] ^= term;
    }
    EXPECT_EQ(result.read<std::int64_t>(), expected);
}

TEST_P(Atomics, DoublesWorkOrAreDeclined) {
    const Kernel kernel = extended_glsl(R"(
        layout(local_size_x = 32) in;
        layout(std430) buffer Out { double sum, most; };
        void main() {
            atomicAdd(sum, 1099511627776.0lf + gl_GlobalInvocationID.x);
            atomicMax(most, double(gl_GlobalInvocationID.x));
        })");
    const Buffer result = Buffer::from(std::vector<double>{0.5, -1});
    if (launch_with_64_bits(kernel, 2, {{"Out", result}}, "64-bit atomics")) {
        EXPECT_EQ(result.read<double>(), (std::vector<double>{0x1p46 + 2016.5, 63}));
    }
}

TEST(AtomicsOnHalves, AreRefusedByName) {
    const auto compile = [] {
        extended_glsl("buffer B { float16_t sum; }; void main() { atomicAdd(sum, 1.0hf); }");
    };
    EXPECT_TRUE(raises(compile, {ErrorCode::unsupported}, {"AtomicFloat16Add"}));
}

}  // namespace
}  // namespace polyglaze::test
