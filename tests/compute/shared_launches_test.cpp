// Launches that several devices may run.

#include <sys/resource.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "support.hpp"

namespace polyglaze::test {
namespace {

Kernel three_point_sum() {
    return glsl(R"(
        layout(local_size_x = 8) in;
        layout(std430) readonly buffer From { int from[]; };
        layout(std430) writeonly buffer To { int to[]; };
        void main() {
            int i = int(gl_WorkGroupID.x * 8u + gl_LocalInvocationID.x);
            int last = int(8u * gl_NumWorkGroups.x) - 1;
            to[i] = from[max(i - 1, 0)] + from[i] + from[min(i + 1, last)];
        })");
}

Event sum_and_check(LaunchOptions options) {
    const Buffer to = Buffer::of<std::int32_t>(800);
    options.split = Split{.parts = {{"from", 32, 4}, {"to", 32}}};
    Event event =
        three_point_sum().launch(100, {{"from", Buffer::from(counting(800))}, {"to", to}}, options);
    Ints expected = counting(800);
    std::ranges::for_each(expected, [](std::int32_t& value) { value *= 3; });
    ++expected.front();
    --expected.back();
    EXPECT_EQ(to.read<std::int32_t>(), expected);
    return event;
}

TEST_F(Together, ASplitLaunchUsesEveryDeviceAndKeepsItsIds) {
    EXPECT_TRUE(are_all_devices(sum_and_check({devices, Policy::in_turn}).devices()));
    sum_and_check({devices, Policy::greedy});
    sum_and_check({devices, Policy::balanced});
}

// After a wait, the result is read with no further wait, so a driver must not end a wait early.
TEST_F(Together, AWaitLastsUntilALongKernelEndsOnEveryDevice) {
    const Kernel slow = glsl(R"(
        layout(local_size_x = 8) in;
        layout(std430) buffer Values { int values[]; };
        void main() {
            uint noise = gl_GlobalInvocationID.x + 1u;
            for (int turn = 0; turn < 20000; ++turn) noise = (noise ^ (noise >> 7)) * 3u;
            // The value never becomes 0, but no compiler can prove that.
            values[gl_GlobalInvocationID.x] += noise == 0u ? 0 : 1;
        })");
    for (const Device& device : devices) {
        const Buffer values = Buffer::from(Ints(4096, 0));
        for (int round = 1; round <= 3; ++round) {
            slow.launch(4096 / 8, {{"values", values}}, {{device}}).wait();

            ASSERT_EQ(values.read<std::int32_t>(), Ints(4096, round)) << device.info().name;
        }
    }
}

TEST_F(Together, ASplitMustDivideWhatIsWritten) {
    const Buffer data = Buffer::from(counting(8));
    const LaunchOptions options{.devices = devices, .split = Split{.parts = {{"from", 32}}}};
    EXPECT_TRUE(raises(
        [&] {
            three_point_sum().launch(1, {{"from", data}, {"to", Buffer(32)}}, options);
        },
        {ErrorCode::invalid_argument}, {"'to'", "split"}));
}

TEST_F(Together, TheCpuCountsOnceUnlessItsDriversAreNamed) {
    std::vector<Device> used = sum_and_check({Device::select("all"), Policy::in_turn}).devices();
    std::erase_if(used, [](const Device& device) { return device.info().kind != DeviceKind::cpu; });
    for (const Device& device : used) {
        EXPECT_EQ(device.info().driver, used.front().info().driver);
    }
}

TEST_F(Together, AutoMovesOnToADeviceThatCanRunTheKernel) {
    const Kernel kernel = Kernel::from_native_glsl(R"(#version 310 es
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Data { int data; };
        void main() { data = 4; })");
    const Buffer data = Buffer::of<std::int32_t>(1);
    const Event event = kernel.launch(1, {{"Data", data}}, {Device::select("auto")});
    EXPECT_EQ(event.devices().at(0).info().api, "gl-compute");
    EXPECT_EQ(data.read<std::int32_t>(), Ints{4});
    EXPECT_TRUE(raises(
        [&] {
            kernel.launch(1, {{"Data", data}}, {Device::select("opencl")});
        },
        {ErrorCode::unsupported}));
}

TEST_F(Together, TheTraceHasTracksForEachDevice) {
    const ScratchFolder folder;
    std::ranges::for_each(devices, &Device::release);
    start_trace();
    sum_and_check({devices, Policy::in_turn});
    finish_trace(folder.path() / "trace.json");
    std::ostringstream trace;
    trace << std::ifstream(folder.path() / "trace.json").rdbuf();
    for (const Device& device : devices) {
        for (const char* engine : {"builds", "uploads", "kernels", "downloads"}) {
            const std::string track = device.info().id + " " + device.info().name + ": " + engine;
            EXPECT_NE(trace.str().find(track), std::string::npos) << track;
        }
    }
}

// A thread that spins or polls would be switched out, or would use the processor, all the time.
TEST_F(Together, NothingRunsWhileIdle) {
    sum_and_check({devices, Policy::greedy});
    const auto is_quiet = [] {
        rusage before{};
        rusage after{};
        getrusage(RUSAGE_SELF, &before);
        const std::clock_t start = std::clock();
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
        getrusage(RUSAGE_SELF, &after);
        return std::clock() - start < CLOCKS_PER_SEC / 50 && after.ru_nvcsw - before.ru_nvcsw < 20;
    };
    int attempts = 0;
    while (!is_quiet() && ++attempts < 20) {
    }
    EXPECT_LT(attempts, 20);
}

}  // namespace
}  // namespace polyglaze::test
