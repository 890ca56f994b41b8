// A program that uses both the library and the OpenCL platform has one runtime.

#include <fstream>
#include <sstream>

#include "common/raises.hpp"
#include "common/scratch_folder.hpp"
#include "platform_case.hpp"
#include "polyglaze/polyglaze.hpp"

namespace platform_test {
namespace {

using polyglaze::Device;
using polyglaze::ErrorCode;
using polyglaze::test::raises;
using testing::Not;

/// The library's trace of what `work` does.
template <class Work>
std::string trace_of(const Work& work) {
    const polyglaze::test::ScratchFolder folder;
    polyglaze::start_trace();
    work();
    polyglaze::finish_trace(folder.path() / "trace.json");
    std::ostringstream text;
    text << std::ifstream(folder.path() / "trace.json").rdbuf();
    return text.str();
}

auto has_span(const std::string& name) {
    return HasSubstr(R"("name":")" + name + '"');
}

/// Runs a kernel on each of several buffers of 1 MiB through the platform, and checks them all.
void step_up_buffers(const Workbench& bench, int count) {
    const Words words = counting(1 << 18);
    std::vector<cl::Buffer> buffers;
    for (int index = 0; index < count; ++index) {
        buffers.push_back(bench.plain_buffer_of(words));
        bench.launch(bench.kernel("step_up", buffers.back(), 1U), words.size()).wait();
    }
    for (const cl::Buffer& buffer : buffers) {
        EXPECT_TRUE(bench.read(buffer) == stepped_up(words, 1));
    }
}

TEST(SharedRuntime, TheLibraryListsTheRealDevicesAndNotThePlatform) {
    ASSERT_EQ(cl::Platform::getDefault().getInfo<CL_PLATFORM_NAME>(), "Polyglaze");

    EXPECT_EQ(Device::find("opencl").info().name, real_devices().at(0).getInfo<CL_DEVICE_NAME>());
    EXPECT_TRUE(raises([] { Device::find("opencl:1"); }, {ErrorCode::no_device}));
}

TEST(SharedRuntime, TheLibrarysTraceHasThePlatformsCallsAndKernels) {
    const std::string trace = trace_of([] { step_up_buffers(Workbench(real_devices()), 1); });

    EXPECT_THAT(trace, has_span("clEnqueueNDRangeKernel"));
    EXPECT_THAT(trace, has_span("step_up"));
}

TEST(SharedRuntime, TheLibraryClearsThePlatformsCachedPrograms) {
    const Workbench bench(real_devices());
    const auto build = [&] { bench.built("kernel void nothing() {}"); };
    build();
    EXPECT_THAT(trace_of(build), Not(has_span("build")));

    polyglaze::clear_cache();

    EXPECT_THAT(trace_of(build), has_span("build"));
}

TEST(SharedRuntime, TheLibrarysMemoryLimitEvictsThePlatformsBuffers) {
    const Workbench bench(real_devices());
    const auto work = [&] { step_up_buffers(bench, 4); };
    EXPECT_THAT(trace_of(work), Not(has_span("download")));

    Device::find("opencl").set_memory_limit(2 << 20);
    EXPECT_THAT(trace_of(work), has_span("download"));
    Device::find("opencl").set_memory_limit(0);
}

TEST(SharedRuntime, ADeviceIsReleasedOnlyOnceThePlatformHasNoContextOnIt) {
    const Device device = Device::find("opencl");
    {
        const Workbench bench(real_devices());
        step_up_buffers(bench, 1);
        EXPECT_TRUE(raises([&] { device.release(); }, {ErrorCode::invalid_argument}));
        step_up_buffers(bench, 1);
    }
    device.release();

    step_up_buffers(Workbench(real_devices()), 1);
}

/// The library's tasks then wait for the platform's, in the same scheduler.
TEST(SharedRuntime, TheLibraryWorksInAnAdoptedContextOfThePlatform) {
    const Workbench bench({all_devices().front()});
    const Device adopted = polyglaze::adopt_opencl_context(bench.context()).at(0);
    const auto step_up = polyglaze::Kernel::from_opencl(common_source, "step_up");
    const Words words = counting(256);
    const auto work = [&](cl_uint addend) {
        const auto buffer = polyglaze::Buffer::from(words);
        Words expected = words;
        for (int round = 0; round < 10; ++round) {
            step_up.launch(words.size(), {{"words", buffer}, {"addend", addend}},
                           {.devices = {adopted}});
            expected = stepped_up(expected, addend);
            const auto copy = polyglaze::Buffer::of<cl_uint>(words.size());
            buffer.copy_to(copy);
            EXPECT_EQ(copy.read<cl_uint>(), expected);
            buffer.write(expected);
        }
    };

    std::array<std::future<void>, 16> threads;  // More than any device has worker threads.
    for (cl_uint index = 0; index < threads.size(); ++index) {
        threads.at(index) = std::async(std::launch::async, work, index);
    }
    std::ranges::for_each(threads, &std::future<void>::get);
}

}  // namespace
}  // namespace platform_test
