#include "platform_case.hpp"

namespace platform_test {
namespace {

using testing::UnorderedElementsAreArray;

cl_int declare_split(const cl::Kernel& kernel, cl_uint dimension,
                     const std::vector<cl_split_part_polyglaze>& parts) {
    const auto call =
        reinterpret_cast<clSetKernelSplitPOLYGLAZE_fn>(clGetExtensionFunctionAddressForPlatform(
            cl::Platform::getDefault()(), "clSetKernelSplitPOLYGLAZE"));
    return call(kernel(), dimension, parts.size(), parts.empty() ? nullptr : parts.data());
}

TEST(Scheduling, OneBufferPassesThroughKernelsOnEveryDevice) {
    const Workbench bench(real_devices());
    for (const cl::Buffer& buffer :
         {bench.buffer_of(counting(500)), bench.plain_buffer_of(counting(500))}) {
        Words expected = counting(500);
        const cl::Kernel step_up = bench.kernel("step_up", buffer, 5U);
        std::vector<std::pair<cl::Event, cl::Device>> launches;
        std::vector<cl::Event> last;
        for (int lap = 0; lap < 3; ++lap) {
            for (const cl::Device& device : real_devices()) {
                last = {Workbench::launch_on({bench.context, device}, step_up, 500, last)};
                launches.emplace_back(last.front(), device);
                expected = stepped_up(expected, 5);
            }
        }
        for (const auto& [event, device] : launches) {
            EXPECT_THAT(devices_that_ran(event), ElementsAre(device));
        }
        EXPECT_EQ(bench.read(buffer), expected);
    }
}

TEST(Scheduling, AQueueWithoutADeviceUsesAllOfTheContexts) {
    for (const std::vector<cl::Device>& devices : {all_devices(), real_devices()}) {
        Workbench bench(devices);
        bench.queue = cl::CommandQueue(clCreateCommandQueue(bench.context(), nullptr, 0, nullptr));
        const cl::Buffer buffer = bench.buffer_of({1});
        const cl::Kernel step_up = bench.kernel("step_up", buffer, 1U);
        Words expected{1};
        std::vector<cl::Device> used;
        for (std::size_t turn = 0; turn < real_devices().size(); ++turn) {
            used.push_back(devices_that_ran(bench.launch(step_up, 1)).at(0));
            expected = stepped_up(expected, 1);
        }
        EXPECT_THAT(used, UnorderedElementsAreArray(real_devices()));
        EXPECT_EQ(bench.read(buffer), expected);
    }
}

TEST(Scheduling, TheVirtualDeviceRunsWhatOnlySomeDevicesCanBuild) {
    std::vector<cl::Device> with_doubles = real_devices();
    std::erase_if(with_doubles, [](const cl::Device& device) {
        return device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() == 0;
    });
    const Workbench bench({all_devices().front()});
    const cl::Program program = bench.built(R"(
        #ifndef cl_khr_fp64
        #error no doubles
        #endif
        kernel void run(global uint* out) { *out += 1; })");
    const cl::Buffer out = bench.buffer_of({0});
    const cl::Kernel run = Workbench::kernel_of(program, "run", out);
    for (int turn = 0; turn < 4; ++turn) {
        EXPECT_THAT(devices_that_ran(bench.launch(run, 1)),
                    ElementsAre(testing::AnyOfArray(with_doubles)));
    }
    EXPECT_THAT(bench.read(out), ElementsAre(4));
}

class Split : public testing::TestWithParam<cl_context_properties> {
protected:
    static constexpr std::size_t width = 16;
    static constexpr std::size_t height = 2048;
    static constexpr std::size_t row = width * word;

    const Workbench bench{{all_devices().front()}, GetParam()};
    const cl::Program program = bench.built(R"(
        kernel void run(global const uint* in, global uint* out) {
            const size_t i = get_global_id(1) * 16 + get_global_id(0);
            out[i] = in[i - 16] + 2 * in[i + 16];
        })");
    const cl::Buffer in = bench.plain_buffer_of(counting(width * height));
    const cl::Buffer out = bench.buffer_of(Words(width * height, 9));
    const cl::Kernel run = Workbench::kernel_of(program, "run", in, out);
};
INSTANTIATE_TEST_SUITE_P(Policy, Split,
                         testing::Values(CL_POLICY_BALANCED_POLYGLAZE, CL_POLICY_GREEDY_POLYGLAZE,
                                         CL_POLICY_IN_TURN_POLYGLAZE));

TEST_P(Split, GivesTheWholeLaunchsResult) {
    ASSERT_EQ(declare_split(run, 1, {{0, row, row}, {1, row, 0}}), CL_SUCCESS);
    Words expected(width * height, 9);
    for (std::size_t i = width; i < expected.size() - width; ++i) {
        expected[i] = 3 * i + width;
    }
    for (const cl::NDRange& group : {cl::NDRange(4, 2), cl::NullRange}) {
        bench.queue.enqueueFillBuffer(out, cl_uint{9}, 0, row * height);
        cl::Event event;
        bench.queue.enqueueNDRangeKernel(run, {0, 1}, {width, height - 2}, group, nullptr, &event);
        EXPECT_EQ(bench.read(out), expected);
        if (GetParam() == CL_POLICY_IN_TURN_POLYGLAZE) {
            EXPECT_THAT(devices_that_ran(event), UnorderedElementsAreArray(real_devices()));
        }
    }
}

TEST_P(Split, AWrongDeclarationIsRefused) {
    EXPECT_EQ(declare_split(run, 3, {{1, row, 0}}), CL_INVALID_WORK_DIMENSION);
    EXPECT_EQ(declare_split(run, 1, {{2, row, 0}}), CL_INVALID_ARG_INDEX);
    EXPECT_EQ(declare_split(run, 1, {{1, 0, 0}}), CL_INVALID_VALUE);
    ASSERT_EQ(declare_split(run, 1, {{0, row, row}}), CL_SUCCESS);
    EXPECT_REFUSED(CL_INVALID_KERNEL_ARGS, bench.launch(run, {width, 1}));
    ASSERT_EQ(declare_split(run, 1, {{1, row, 0}}), CL_SUCCESS);
    EXPECT_REFUSED(CL_INVALID_WORK_DIMENSION, bench.launch(run, width));
}

}  // namespace
}  // namespace platform_test
