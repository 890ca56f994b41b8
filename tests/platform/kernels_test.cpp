#include "platform_case.hpp"

namespace platform_test {
namespace {

class Kernels : public OnEachDevice {};
RUN_ON_EACH_DEVICE(Kernels);

constexpr const char* of_every_parameter = R"(
typedef struct { uint a; uint b; } Pair;
kernel __attribute__((reqd_work_group_size(2, 1, 1)))
void run(global uint* out, constant uint* table, global const uint* absent, local uint* shared,
         Pair pair, uint4 vector) {
    shared[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0) - get_global_offset(0)] =
        shared[1 - get_local_id(0)] + table[0] + (absent ? 1 : 0) + pair.a + pair.b + vector.w;
})";

TEST_P(Kernels, RunWhereTheyAreQueued) {
    const cl::Buffer buffer = buffer_of({1});
    const auto ran = devices_that_ran(launch(kernel("step_up", buffer, 1U), 1));
    const std::vector<cl::Device> allowed = GetParam() == 0 ? real_devices() : std::vector{device};
    EXPECT_THAT(ran, ElementsAre(testing::AnyOfArray(allowed)));
    EXPECT_THAT(read(buffer), ElementsAre(4));
}

TEST_P(Kernels, TakeEveryKindOfArgument) {
    struct Pair {
        cl_uint a;
        cl_uint b;
    };
    const cl::Buffer out = buffer_of(Words(4));
    const cl::Buffer table = buffer_of({10000});
    const cl::Kernel run = kernel_of(built(of_every_parameter), "run", out, table, cl::Buffer(),
                                     cl::Local(2 * word), Pair{1000, 100}, cl_uint4{{0, 0, 0, 20}});
    queue.enqueueNDRangeKernel(run, 4, 4, 2);
    EXPECT_THAT(read(out), ElementsAre(11125, 11124, 11127, 11126));
    EXPECT_REFUSED(CL_INVALID_WORK_GROUP_SIZE, queue.enqueueNDRangeKernel(run, 0, 4, 4));
    // OpenCL 1.2 requires this error, though later versions take the kernel's own size.
    EXPECT_REFUSED(CL_INVALID_WORK_GROUP_SIZE, launch(run, 4));
}

TEST_P(Kernels, DescribeTheirParametersWhenAsked) {
    const cl::Kernel run(built(of_every_parameter, "-cl-kernel-arg-info"), "run");
    EXPECT_EQ(run.getArgInfo<CL_KERNEL_ARG_NAME>(1), "table");
    EXPECT_EQ(run.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(3), CL_KERNEL_ARG_ADDRESS_LOCAL);
    EXPECT_THAT(run.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device),
                ElementsAre(2, 1, 1));
    const cl::Kernel unasked(built(of_every_parameter), "run");
    EXPECT_REFUSED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, unasked.getArgInfo<CL_KERNEL_ARG_NAME>(1));
}

TEST_P(Kernels, ALaunchKeepsTheArgumentsThatItWasGiven) {
    const cl::Buffer buffer = buffer_of({0});
    cl::Kernel step_up = kernel("step_up", buffer, 1U);
    cl::UserEvent gate(context);
    launch(step_up, 1, {gate});
    step_up.setArg(1, 2U);
    launch(step_up, 1);
    step_up.setArg(1, 100U);
    gate.setStatus(CL_COMPLETE);
    EXPECT_THAT(read(buffer), ElementsAre(5));
}

TEST_P(Kernels, WrongArgumentsAreRefusedWhenTheyAreSet) {
    cl::Kernel step_up = kernel("step_up");
    EXPECT_REFUSED(CL_INVALID_ARG_SIZE, step_up.setArg(0, 1U));
    EXPECT_REFUSED(CL_INVALID_MEM_OBJECT, step_up.setArg(0, std::uintptr_t{1234}));
    EXPECT_REFUSED(CL_INVALID_ARG_SIZE, step_up.setArg(1, cl_ulong{1}));
    EXPECT_REFUSED(CL_INVALID_ARG_VALUE, step_up.setArg(1, cl::Local(4)));
    EXPECT_REFUSED(CL_INVALID_ARG_INDEX, step_up.setArg(2, 1U));
}

TEST_P(Kernels, WhatIsNoSamplerIsRefusedAsOne) {
    cl::Kernel run(built("kernel void run(sampler_t sampler) {}"), "run");
    EXPECT_REFUSED(CL_INVALID_SAMPLER, run.setArg(0, sizeof(cl_sampler), nullptr));
    EXPECT_REFUSED(CL_INVALID_SAMPLER, run.setArg(0, cl::Sampler()));
    EXPECT_REFUSED(CL_INVALID_SAMPLER, run.setArg(0, buffer_of({0})));
}

TEST_P(Kernels, AWrongLaunchIsRefusedAndPoisonsNoBuffer) {
    const cl::Buffer buffer = buffer_of({1, 2, 3, 4});
    EXPECT_REFUSED(CL_INVALID_KERNEL_ARGS, launch(kernel("step_up", buffer), 4));
    EXPECT_REFUSED(CL_INVALID_KERNEL_ARGS, {
        const cl::Kernel of_released_buffer = kernel("write_odd", buffer_of({0, 0}));
        launch(of_released_buffer, 1);
    });
    const cl::Kernel step_up = kernel("step_up", buffer, 1U);
    EXPECT_REFUSED(CL_INVALID_WORK_GROUP_SIZE, queue.enqueueNDRangeKernel(step_up, 0, 4, 3));
    EXPECT_REFUSED(CL_INVALID_GLOBAL_WORK_SIZE, launch(step_up, 0));
    EXPECT_REFUSED(CL_INVALID_WORK_ITEM_SIZE,
                   queue.enqueueNDRangeKernel(step_up, 0, 1 << 20, 1 << 20));
    const auto greedy = built("kernel void run(global uint* out, local uint* s) { *out = *s; }");
    EXPECT_REFUSED(CL_OUT_OF_RESOURCES,
                   launch(kernel_of(greedy, "run", buffer, cl::Local(1 << 30)), 1));
    EXPECT_THAT(read(buffer), ElementsAre(1, 2, 3, 4));
}

TEST_P(Kernels, ANativeKernelWorksOnTheHostsCopy) {
    struct Block {
        cl_uint addend;
        void* words;
    };
    const cl::Buffer buffer = plain_buffer_of({1, 2});
    const cl::Kernel step_up = kernel("step_up", buffer, 0U);
    launch(step_up, 2);
    Block block{10, buffer()};
    const void* place = &block.words;
    const auto add_to_second = [](void* given) {
        const Block& own = *static_cast<Block*>(given);
        static_cast<cl_uint*>(own.words)[1] += own.addend;
    };
    ASSERT_EQ(clEnqueueNativeKernel(queue(), add_to_second, &block, sizeof block, 1, &buffer(),
                                    &place, 0, nullptr, nullptr),
              CL_SUCCESS);
    ASSERT_EQ(clEnqueueTask(queue(), step_up(), 0, nullptr, nullptr), CL_SUCCESS);
    EXPECT_THAT(read(buffer), ElementsAre(9, 16));
}

}  // namespace
}  // namespace platform_test
