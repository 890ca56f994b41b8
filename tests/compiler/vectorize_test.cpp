// Users' kernels under the vectorizer: which ones it takes, and that their results stay the same.

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <random>

#include "api/internals.hpp"
#include "compiler/frontend/kernel/compile.hpp"
#include "compiler/lower/lower.hpp"
#include "compute/portable/portable_call.hpp"
#include "compute/random_program.hpp"
#include "compute/support.hpp"
#include "example_device.hpp"
#include "run_on_device.hpp"

namespace polyglaze::test {
namespace {

using ir::Vectorize;

ir::Program lower(const compiler::KernelModule& module) {
    compiler::Variant variant;
    for (const compiler::Resource& resource : module.signature.resources) {
        variant.choices.push_back(compute::default_choice(resource));
    }
    return compiler::lower_kernel(module.binary, module.signature, variant);
}

/// Whether a kernel is vectorized for a typical CPU.
bool is_vectorized(const std::string& source, Vectorize when = Vectorize::always) {
    compute::KernelProgram kernel{lower(compiler::compile_kernel({source}, "test")),
                                  {.vectorize = when}};
    const ir::Program program = compute::optimize_for(std::move(kernel), example_device("native"));
    return std::ranges::any_of(program.values, &ir::ValueInfo::is_vector);
}

std::string kernel_source(std::string_view group, std::string_view declarations,
                          std::string_view body) {
    return fmt::format(R"(#version 450
        layout({}) in;
        layout(std430) buffer Values {{ int values[]; }};
        {}
        void main() {{
            int x = int(gl_LocalInvocationID.x), y = int(gl_LocalInvocationID.y);
            int i = int(gl_LocalInvocationIndex);
            {}
        }})",
                       group, declarations, body);
}

TEST(Vectorizer, TakesAWorkGroupWhoseRowsAreWholeVectors) {
    const auto with_group = [](std::string_view group) {
        return is_vectorized(kernel_source(group, "", "values[i] *= 2;"));
    };
    EXPECT_TRUE(with_group("local_size_x = 16"));
    EXPECT_TRUE(with_group("local_size_x = 32, local_size_y = 2, local_size_z = 2"));
    EXPECT_FALSE(with_group("local_size_x = 24"));
    EXPECT_FALSE(with_group("local_size_x = 8, local_size_y = 8"));
}

TEST(Vectorizer, DeclinesWhereInvocationsMayWaitForEachOther) {
    const auto takes = [](std::string_view body) {
        return is_vectorized(kernel_source(
            "local_size_x = 64", "layout(std430) coherent buffer Flags { int flags[]; };", body));
    };
    EXPECT_TRUE(takes("if (values[64] > 0) barrier(); values[i] = x;"));
    EXPECT_FALSE(takes("if (values[x] > 0) barrier(); values[i] = x;"));
    EXPECT_FALSE(takes("atomicAdd(values[0], x);"));
    EXPECT_FALSE(takes("values[i] = flags[i];"));
}

TEST(Vectorizer, DeclinesWhereGathersAndScattersWouldCostMoreThanVectorsGain) {
    const auto is_profitable = [](std::string_view body) {
        return is_vectorized(kernel_source("local_size_x = 16, local_size_y = 16", "", body),
                             Vectorize::if_profitable);
    };
    EXPECT_TRUE(is_profitable("values[1000 * y + x] += 1;"));
    EXPECT_FALSE(is_profitable("values[1000 * x + y] += 1;"));
    EXPECT_TRUE(is_profitable("for (int k = i; k < 9999; k += 256) values[k] += 1;"));
    EXPECT_FALSE(is_profitable("for (int k = 0; k < 99; ++k) values[99 * i + k] += 1;"));
    EXPECT_TRUE(is_profitable(R"(
        int hash = values[7 * i];
        for (int k = 0; k < 99; ++k) hash = (hash ^ hash >> 7) * 31 + (hash << 3 ^ k);
        values[7 * i] = hash;)"));
}

TEST(Vectorizer, DeclinesWhereTheDriverWouldTakeLongToBuildAllTheMasks) {
    const auto takes = [](std::string_view step, int count) {
        std::string body = "int hash = values[i];";
        for (int k = 1; k <= count; ++k) {
            body += fmt::format(fmt::runtime(step), k);
        }
        return is_vectorized(kernel_source("local_size_x = 16", "", body + "values[i] = hash;"),
                             Vectorize::if_profitable);
    };
    for (const std::string_view step :
         {"hash = 31 * hash + values[i + {}];", "if (hash == {}) return; hash = 31 * hash + 1;"}) {
        EXPECT_TRUE(takes(step, 50)) << step;
        EXPECT_FALSE(takes(step, 300)) << step;
    }
}

class VectorizedKernels : public ComputeTest {
protected:
    /// Runs one work group, whether vectors are profitable or not. It takes the contents of the
    /// buffers by their parameters' names, and returns those of `output`.
    static Ints run(const std::string& source, const std::map<std::string, Ints>& buffers,
                    const std::string& output, Vectorize when = Vectorize::always) {
        EXPECT_TRUE(is_vectorized(source));
        const compiler::KernelModule module = compiler::compile_kernel({source}, "test");
        DeviceRun launch{{lower(module), {.vectorize = when}}};
        launch.words.resize(module.signature.words);
        launch.buffers.resize(buffers.size());
        std::size_t output_slot = 0;
        for (const compiler::Formal& formal : module.signature.formals) {
            const Ints& numbers = buffers.at(formal.parameter.name);
            RawBytes& bytes = launch.buffers.at(formal.resource);
            bytes.resize(sizeof(std::int32_t) * numbers.size());
            std::memcpy(bytes.data(), numbers.data(), bytes.size());
            launch.words.at(module.signature.resources[formal.resource].word) = numbers.size();
            output_slot = formal.parameter.name == output ? formal.resource : output_slot;
        }
        const RawBytes bytes = run_on(Internals::of(GetParam()), launch).at(output_slot);
        Ints results = buffers.at(output);
        std::memcpy(results.data(), bytes.data(), bytes.size());
        return results;
    }

    static Ints run(const std::string& source, const Ints& values) {
        return run(source, {{"values", values}}, "values");
    }
};

// A device that only draws runs no compute kernel.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(VectorizedKernels);

TEST_P(VectorizedKernels, BarriersOrderTheVectorsOfAGroupWithThreeAxes) {
    const std::string source =
        kernel_source("local_size_x = 32, local_size_y = 2, local_size_z = 2",
                      "shared int cells[128]; shared bool is_odd[128];", R"(
        cells[i] = values[i] + 1000 * (x + 100 * (y + 10 * int(gl_LocalInvocationID.z)));
        is_odd[i] = i % 2 == 1;
        barrier();
        if (i == 70) is_odd[2] = true;
        barrier();
        values[i] = is_odd[i] ? cells[127 - i] : -1;)");
    Ints expected(128, -1);
    for (int i = 0; i < 128; ++i) {
        const int from = 127 - i;
        if (i % 2 == 1 || i == 2) {
            expected[i] = from + 1000 * (from % 32 + 100 * (from / 32 % 2 + 10 * (from / 64)));
        }
    }
    EXPECT_EQ(run(source, counting(128)), expected);
}

TEST_P(VectorizedKernels, ABufferMayEndWithinAVector) {
    const std::string source = kernel_source("local_size_x = 64", "", R"(
        int old = values[i], steps = 0;
        for (int n = old; n > 1 && i < values.length(); ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        values[i] = steps;)");
    Ints expected = counting(21);
    for (std::int32_t& number : expected) {
        int steps = 0;
        for (int n = number; n > 1; ++steps) {
            n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        }
        number = steps;
    }
    EXPECT_EQ(run(source, counting(21)), expected);
}

TEST_P(VectorizedKernels, OneInvocationStoresWhatVariesBesideWhatDoesNot) {
    const std::string source =
        kernel_source("local_size_x = 32", "", "if (i == 19) { values[1] = x; values[2] = 7; }");
    EXPECT_EQ(run(source, Ints(4)), (Ints{0, 19, 7, 0}));
}

TEST_P(VectorizedKernels, AScalarAndAVectorWithSuccessiveIndicesStayApart) {
    const std::string source = R"(#version 450
        layout(local_size_x = 16) in;
        layout(std430) buffer Values { int ones[2]; ivec2 pairs[2]; int sums[]; };
        void main() {
            uint i = gl_LocalInvocationID.x, k = i & 1u;
            int one = ones[k];
            ivec2 pair = pairs[k];
            sums[i] = 100 * one + 10 * pair.x + pair.y;
        })";
    EXPECT_EQ(run(source, {{"Values", counting(8)}}, "Values"), (Ints{0, 1, 2, 3, 4, 5, 23, 145}));
}

TEST_P(VectorizedKernels, ABufferMayBeGivenTwice) {
    const std::string source =
        kernel_source("local_size_x = 32", "layout(std430) buffer Same { int same[]; };",
                      "values[i] += 1; same[i] *= 2; values[i] += 1;");
    ASSERT_TRUE(is_vectorized(source, Vectorize::if_profitable));
    const Buffer buffer = Buffer::from(Ints(32, 5));
    launch(Kernel::from_glsl(source), 1, {{"values", buffer}, {"same", buffer}});
    EXPECT_EQ(buffer.read<std::int32_t>(), Ints(32, 13));
}

TEST_P(VectorizedKernels, RandomProgramsGiveWhatTheyGiveAsScalars) {
    if (Internals::of(GetParam())->info().vector_width == 1) {
        GTEST_SKIP() << "the device gets no vectors";
    }
    for (unsigned seed = 1; seed <= 3; ++seed) {
        std::string source = random_program(seed);
        const std::string_view atomic = "atomicAdd(total,";
        source.replace(source.find(atomic), atomic.size(), "y ^= (");
        Ints seeds(64);
        std::ranges::generate(seeds, std::mt19937(seed));
        const std::map<std::string, Ints> buffers{
            {"seeds", seeds}, {"Results", Ints(1 + random_group_size * words_per_invocation)}};
        EXPECT_EQ(run(source, buffers, "Results"),
                  run(source, buffers, "Results", Vectorize::never))
            << "seed " << seed;
    }
}

POLYGLAZE_COMPUTE_SUITE(VectorizedKernels);

}  // namespace
}  // namespace polyglaze::test
