// Pipelines that Halide compiled for each module, compared with the same pipelines on the CPU.

#include <future>

#include "halide_case.hpp"
#include "polyglaze/polyglaze.hpp"

namespace halide_test {
namespace {

struct Backend {
    const char* name;
    const char* api;
    Interface (*device_interface)();
    Pipeline* stencil;
    Pipeline* stages;
    Pipeline* reduction;
    Pipeline* types;
};

void PrintTo(const Backend& backend, std::ostream* stream) {
    *stream << backend.name;
}

const halide_type_t bytes = halide_type_of<std::uint8_t>();
const halide_type_t floats = halide_type_of<float>();

/// Each buffer is the middle of a wider one, so that its rows have gaps.
void expect_right_for_types(Pipeline* ours, Pipeline* reference,
                            const std::vector<halide_type_t>& types) {
    std::vector<Buffer> inputs;
    std::vector<Buffer> scalars;
    std::array<std::vector<Buffer>, 2> results;
    for (const halide_type_t type : types) {
        inputs.push_back(noise(type, {23, 9}).cropped(0, 1, 19));
        Buffer& scalar = scalars.emplace_back(noise(type, {1}, 7));
        scalar.raw_buffer()->host[type.bytes() - 1] |= type.bits == 1 ? 1 : 0x80;
        results[0].push_back(noise(type, {22, 9}, 2));
        results[1].push_back(noise(type, {22, 9}, 2));
    }
    for (const int side : {0, 1}) {
        std::vector<void*> arguments;
        for (std::size_t index = 0; index < types.size(); ++index) {
            arguments.insert(arguments.end(), {inputs[index].raw_buffer(), scalars[index].data()});
        }
        std::vector<Buffer> middles;
        middles.reserve(types.size());
        for (const Buffer& result : results.at(side)) {
            arguments.push_back(middles.emplace_back(result.cropped(0, 1, 19)).raw_buffer());
        }
        ASSERT_EQ((side == 0 ? reference : ours)(arguments.data()), 0);
        for (Buffer& middle : middles) {
            EXPECT_EQ(middle.device_dirty(), side == 1);
            middle.copy_to_host();
        }
    }
    for (std::size_t index = 0; index < types.size(); ++index) {
        EXPECT_TRUE(same(results[1][index], results[0][index])) << "type " << index;
    }
}

class Pipelines : public testing::TestWithParam<Backend> {
protected:
    Errors errors;
};

INSTANTIATE_TEST_SUITE_P(
    On, Pipelines,
    testing::Values(Backend{"OpenCl", "opencl", halide_opencl_device_interface, opencl_stencil_argv,
                            opencl_stages_argv, opencl_reduction_argv, opencl_types_argv},
                    Backend{"GlCompute", "gl-compute", halide_openglcompute_device_interface,
                            openglcompute_stencil_argv, openglcompute_stages_argv,
                            openglcompute_reduction_argv, openglcompute_types_argv}),
    testing::PrintToStringParamName());

TEST_P(Pipelines, AStencilInSharedMemory) {
    EXPECT_TRUE(stencil_is_right(GetParam().stencil));
}

TEST_P(Pipelines, SeveralStagesWithOneOnTheCpu) {
    Buffer input = noise(floats, {31, 18, 3});
    Buffer output = zeros(floats, {30, 17, 3});
    Buffer expected = host_copy(output);
    for (float gain : {1.5F, -2.0F}) {
        ASSERT_EQ(call(cpu_stages_argv, input, gain, expected), 0);
        ASSERT_EQ(call(GetParam().stages, input, gain, output), 0);
        EXPECT_TRUE(is_on(output, GetParam().api));
        EXPECT_TRUE(same(output, expected));
    }
}

TEST_P(Pipelines, AReduction) {
    Buffer input = noise(halide_type_of<std::int16_t>(), {50, 70});
    Buffer total = zeros(halide_type_of<int>(), {});
    Buffer expected = host_copy(total);
    ASSERT_EQ(call(cpu_reduction_argv, input, expected), 0);
    ASSERT_EQ(call(GetParam().reduction, input, total), 0);
    EXPECT_TRUE(is_on(total, GetParam().api));
    EXPECT_TRUE(same(total, expected));
}

TEST_P(Pipelines, EveryTypeInPaddedRows) {
    expect_right_for_types(GetParam().types, cpu_types_argv,
                           {bytes, halide_type_of<std::int8_t>(), halide_type_of<std::uint16_t>(),
                            halide_type_of<std::int16_t>(), halide_type_of<std::uint32_t>(),
                            halide_type_of<std::int32_t>(), floats, halide_type_of<bool>()});
}

TEST(OpenClPipelines, TypesOf64Bits) {
    const Errors errors;
    expect_right_for_types(opencl_wide_types_argv, cpu_wide_types_argv,
                           {halide_type_of<std::uint64_t>(), halide_type_of<std::int64_t>(),
                            halide_type_of<double>()});
}

TEST(GlComputePipelines, HalfFloats) {
    const Errors errors;
    expect_right_for_types(openglcompute_halves_argv, cpu_halves_argv, {{halide_type_float, 16}});
}

TEST_P(Pipelines, CropsOfOneBufferAtAnyOffsetLeaveTheRestAlone) {
    // A row is a multiple of any device's alignment, so x = 0 needs no copy.
    for (const auto& [x, y] : {std::pair{0, 0}, {1, 0}, {0, 2}, {13, 3}}) {
        Buffer whole = noise(bytes, {1024, 20});
        Buffer expected = host_copy(whole);
        whole.copy_to_device(GetParam().device_interface());
        for (const auto& [buffer, stencil] :
             {std::pair{&expected, &cpu_stencil_argv}, {&whole, GetParam().stencil}}) {
            Buffer input = buffer->cropped({{x, 40}, {y, 12}});
            Buffer output = buffer->cropped({{x + 512, 40}, {y, 12}});
            move_to(output, x, y);
            ASSERT_EQ(call(stencil, input, output), 0);
        }
        whole.set_device_dirty();
        EXPECT_TRUE(same(whole, expected)) << x << ", " << y;
    }
}

TEST_P(Pipelines, EightThreadsRunOnePipeline) {
    std::array<std::future<void>, 8> threads;
    unsigned first_seed = 0;
    for (std::future<void>& thread : threads) {
        thread = std::async(std::launch::async, [first = first_seed += 10] {
            for (unsigned seed = first; seed < first + 10; ++seed) {
                EXPECT_TRUE(stencil_is_right(GetParam().stencil, seed));
            }
        });
    }
}

TEST_P(Pipelines, BuffersAndPipelinesOutliveARelease) {
    Buffer input = noise(bytes, {20, 20});
    Buffer output = zeros(bytes, {20, 20});
    Buffer expected = host_copy(output);
    ASSERT_EQ(call(cpu_stencil_argv, input, expected), 0);
    for (int round = 0; round < 2; ++round) {
        ASSERT_EQ(call(GetParam().stencil, input, output), 0);
        halide_device_release(nullptr, GetParam().device_interface());
        EXPECT_TRUE(same(output, expected));
        output.as<std::uint8_t>().fill(0);
    }
}

TEST_P(Pipelines, AGraphReadsAndWritesTheirBuffersOnTheDevice) {
    Buffer input = noise(floats, {31, 18, 2});
    Buffer output = zeros(floats, {30, 17, 2});
    Buffer expected = host_copy(output);
    float gain = 2;
    ASSERT_EQ(call(cpu_stages_argv, input, gain, expected), 0);
    expected.as<float>().sliced(2, 1).for_each_value([](float& value) { value *= 2; });
    ASSERT_EQ(call(GetParam().stages, input, gain, output), 0);

    Buffer plane = output.sliced(2, 1);
    const polyglaze::Surface surface = polyglaze::halide_surface(*plane.raw_buffer());
    polyglaze::RenderReport report;
    surface.image().apply("exposure", {{"stops", 1}}).render(surface, {.report = &report});
    EXPECT_THAT(report.devices,
                testing::ElementsAre(polyglaze::halide_device(*plane.raw_buffer())));
    EXPECT_TRUE(same(output, expected));
    EXPECT_THAT([&] { polyglaze::halide_surface(*output.raw_buffer()); },
                testing::ThrowsMessage<polyglaze::Error>(HasSubstr("slice")));
}

TEST(GlComputePipelines, TooManyBlocksAreAnErrorThatCostsNoContext) {
    const Errors errors;
    Buffer input = noise(bytes, {8, 8});
    Buffer tall = zeros(bytes, {8, 8 << 16});
    EXPECT_NE(call(openglcompute_stencil_argv, input, tall), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("65536 blocks"));
    EXPECT_TRUE(stencil_is_right(openglcompute_stencil_argv));
}

}  // namespace
}  // namespace halide_test
