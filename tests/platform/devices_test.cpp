#include "platform_case.hpp"

namespace platform_test {
namespace {

TEST(Platform, IsOursAndHasEveryDeviceThatTheRunExpects) {
    EXPECT_EQ(cl::Platform::getDefault().getInfo<CL_PLATFORM_NAME>(), "Polyglaze");
    const char* const expected = std::getenv("POLYGLAZE_TEST_OPENCL_DEVICES");  // NOLINT(*-unsafe)
    ASSERT_NE(expected, nullptr);
    EXPECT_EQ(real_devices().size(), std::stoul(expected));
    EXPECT_EQ(all_devices().front().getInfo<CL_DEVICE_NAME>(), "Polyglaze virtual device");
}

TEST(Platform, TheVirtualDeviceIsTheDefaultAndPromisesOnlyWhatAllHave) {
    std::vector<cl::Device> defaults;
    cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_DEFAULT, &defaults);
    const cl::Device common = all_devices().front();
    EXPECT_THAT(defaults, ElementsAre(common));
    std::size_t least_group = SIZE_MAX;
    cl_uint greatest_alignment = 0;
    bool all_have_doubles = true;
    const auto has_doubles = [](const cl::Device& device) {
        return device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos;
    };
    for (const cl::Device& real : real_devices()) {
        least_group = std::min(least_group, real.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
        greatest_alignment =
            std::max(greatest_alignment, real.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>());
        all_have_doubles &= has_doubles(real);
    }
    EXPECT_EQ(common.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), least_group);
    EXPECT_EQ(common.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>(), greatest_alignment);
    EXPECT_EQ(has_doubles(common), all_have_doubles);
}

TEST(Platform, EveryDeviceAnswersEveryQueryOfOpenCl12) {
    for (const cl::Device& device : all_devices()) {
        for (cl_device_info what = CL_DEVICE_TYPE; what <= CL_DEVICE_PRINTF_BUFFER_SIZE; ++what) {
            std::size_t size = 0;
            EXPECT_EQ(clGetDeviceInfo(device(), what, 0, nullptr, &size), CL_SUCCESS) << what;
            EXPECT_GT(size, 0) << what;
        }
    }
}

/// The ICD extension has each handle point to a table with an entry for every call of OpenCL 3.0.
using Slots = std::array<void*, 149>;

const Slots& dispatch_slots() {
    return **reinterpret_cast<const Slots* const*>(cl::Platform::getDefault()());
}

TEST(Platform, NoDispatchSlotIsNull) {
    EXPECT_THAT(dispatch_slots(), testing::Each(testing::NotNull()));
}

TEST(Platform, OfLaterCallsOnlyTheQueueWithPropertiesWorks) {
    constexpr std::size_t queue_slot = 123;
    constexpr std::size_t pipe_slot = 124;
    using MakeQueue = cl_command_queue (*)(cl_context, cl_device_id, const cl_ulong*, cl_int*);
    using MakePipe = cl_mem (*)(cl_context, cl_mem_flags, cl_uint, cl_uint, const void*, cl_int*);
    const Workbench bench(all_devices());
    const std::array<cl_ulong, 3> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_int status = CL_INVALID_VALUE;
    const cl::CommandQueue queue(reinterpret_cast<MakeQueue>(dispatch_slots()[queue_slot])(
        bench.context(), all_devices().back()(), properties.data(), &status));
    ASSERT_EQ(status, CL_SUCCESS);
    EXPECT_EQ(queue.getInfo<CL_QUEUE_PROPERTIES>(), CL_QUEUE_PROFILING_ENABLE);
    const auto make_pipe = reinterpret_cast<MakePipe>(dispatch_slots()[pipe_slot]);
    EXPECT_EQ(make_pipe(bench.context(), 0, 4, 4, nullptr, &status), nullptr);
    EXPECT_EQ(status, CL_INVALID_OPERATION);
}

TEST(Platform, TheInteropPropertyOfAContextIsABoolean) {
    const auto properties_with = [](cl_context_properties value) {
        const auto ours = reinterpret_cast<cl_context_properties>(cl::Platform::getDefault()());
        return std::array<cl_context_properties, 5>{CL_CONTEXT_PLATFORM, ours,
                                                    CL_CONTEXT_INTEROP_USER_SYNC, value, 0};
    };
    const cl::Device device = all_devices().front();
    for (const cl_context_properties value : {CL_FALSE, CL_TRUE}) {
        const cl::Context context(device, properties_with(value).data());
        EXPECT_THAT(context.getInfo<CL_CONTEXT_PROPERTIES>(),
                    testing::ElementsAreArray(properties_with(value)));
    }
    const auto wrong = properties_with(-1);
    EXPECT_REFUSED(CL_INVALID_PROPERTY, const cl::Context refused(device, wrong.data()));
    EXPECT_REFUSED(CL_INVALID_PROPERTY,
                   const cl::Context refused(CL_DEVICE_TYPE_ALL, wrong.data()));
}

TEST(Platform, ObjectsOfAnotherContextOrTypeAreRefused) {
    const Workbench one(all_devices());
    const Workbench other(all_devices());
    const cl::Buffer foreign = other.buffer_of({1});
    EXPECT_REFUSED(CL_INVALID_CONTEXT, one.read(foreign));
    EXPECT_REFUSED(CL_INVALID_MEM_OBJECT, one.kernel("write_odd", foreign));
    EXPECT_REFUSED(CL_INVALID_CONTEXT, one.launch(other.kernel("write_odd", foreign), 1));
    EXPECT_EQ(clRetainKernel(reinterpret_cast<cl_kernel>(foreign())), CL_INVALID_KERNEL);
    EXPECT_REFUSED(CL_INVALID_PROPERTY, Workbench(all_devices(), 12345));
}

}  // namespace
}  // namespace platform_test
