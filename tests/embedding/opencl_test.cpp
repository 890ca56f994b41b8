// Working in the application's OpenCL context, and letting it work in ours.

#include <memory>
#include <thread>

#include "cl_application.hpp"

namespace polyglaze::test {
namespace {

namespace pg = polyglaze;

class ExternalOpenCl : public testing::Test {
protected:
    static constexpr Size size{37, 21};

    NativeView view_of(const Shared<cl_mem>& buffer) const {
        NativeView view = opencl_buffer(buffer.get(), size.width, size.height);
        view.offset = photo.offset(0, 0, 0);
        view.row_stride = padded.row;
        return view;
    }

    const Strides padded{.row = std::int64_t{4} * (size.width + 3)};
    Bitmap photo = Bitmap::noise(size, rgba8, 1, padded);
    Bitmap blank{size, rgba8, padded};
    Picture blurred = reference::blur(reference::decode(photo), 2);
};

TEST_F(ExternalOpenCl, APipelineRunsBetweenTheApplicationsBuffers) {
    const ClApplication application;
    const Device device = adopt_opencl_context(application.context.get(), application.queue.get());
    const Image input = Image::placeholder(size.width, size.height, rgba8);
    Pipeline pipeline(input.apply("blur"));
    for (int frame = 0; frame < 3; ++frame) {
        const Shared<cl_mem> source = application.make_buffer(photo);
        const Shared<cl_mem> result = application.make_buffer(blank);
        pipeline.set(input, Surface(device, view_of(source)).image());
        pipeline.run(Surface(device, view_of(result)));
        EXPECT_TRUE(matches(application.read(result.get(), blank), blurred));
    }
}

TEST_F(ExternalOpenCl, ReferenceCountsAreAsBeforeAndItsObjectsStillWork) {
    for (int round = 0; round < 3; ++round) {
        const ClApplication application;
        const Shared<cl_mem> buffer = application.make_buffer(photo);
        application.read(buffer.get(), blank);  // PoCL's buffers hold on to their latest command.
        const auto before = application.counts(buffer.get());
        {
            const Device device =
                adopt_opencl_context(application.context.get(), application.queue.get());
            const Surface surface(device, view_of(buffer));
            EXPECT_GT(application.counts(buffer.get())[2], before[2]);
            surface.image().apply("blur").render(surface);
            clFinish(application.queue.get());
        }
        // A driver's threads release a finished command's references a moment later.
        for (int attempts = 500; attempts > 0 && application.counts(buffer.get()) != before;
             --attempts) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        EXPECT_EQ(application.counts(buffer.get()), before);
        EXPECT_TRUE(matches(application.read(buffer.get(), blank), blurred));
    }
}

TEST_F(ExternalOpenCl, OurWorkKeepsItsOrderInTheApplicationsQueue) {
    for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
        const ClApplication application(order);
        const Shared<cl_mem> input = application.make_buffer(blank);
        const Shared<cl_mem> output = application.make_buffer(blank);
        cl_context context = application.context.get();
        cl_command_queue queue = application.queue.get();

        const Shared<cl_event> gate(clCreateUserEvent(context, nullptr), clReleaseEvent);
        cl_event waited_for = gate.get();
        clEnqueueWriteBuffer(queue, input.get(), CL_FALSE, 0, photo.bytes().size(),
                             photo.bytes().data(), 1, &waited_for, nullptr);

        const pg::Device device = pg::adopt_opencl_context(context, queue);
        const pg::Surface source(device, view_of(input));
        source.image().apply("blur").render(pg::Surface(device, view_of(output)));

        clSetUserEventStatus(gate.get(), CL_COMPLETE);
        EXPECT_TRUE(matches(application.read(output.get(), blank), blurred));
    }
}

TEST_F(ExternalOpenCl, EachDeviceOfAContextWorksWithoutAQueue) {
    const ClApplication application;
    const std::vector<Device> devices = adopt_opencl_context(application.context.get());
    ASSERT_EQ(devices.size(), application.devices.size());
    for (std::size_t i = 0; i < devices.size(); ++i) {
        EXPECT_EQ(opencl_handles(devices[i]).device, application.devices[i]);
        const Shared<cl_mem> output = application.make_buffer(blank);
        photo.image().render(Surface(devices[i], view_of(output)));
        EXPECT_TRUE(same_bytes(application.read(output.get(), blank), photo));
    }
}

TEST_F(ExternalOpenCl, TheDeviceRetainsWhatTheApplicationReleases) {
    auto application = std::make_unique<ClApplication>();
    const Device device =
        adopt_opencl_context(application->context.get(), application->queue.get());
    const Image image = Surface(device, view_of(application->make_buffer(photo))).image();
    application.reset();

    RenderReport report;
    image.render(blank.view(), {.report = &report});
    EXPECT_TRUE(same_bytes(blank, photo));
    EXPECT_EQ(report.devices, std::vector{device});
}

TEST_F(ExternalOpenCl, TheApplicationCanWorkInOurContext) {
    const Device device = Device::find("opencl");
    const Image kept = photo.image().apply("blur").render_to_device(rgba8, {.devices = {device}});
    Bitmap result(size, rgba8);
    void* pixels = result.view().data;
    const std::size_t bytes = std::size_t{4} * size.width * size.height;

    const pg::OpenClHandles ours = pg::opencl_handles(device);
    const pg::NativeView view = kept.native_view();

    auto* const buffer = reinterpret_cast<cl_mem>(view.handle);  // NOLINT(*-int-to-ptr)
    ASSERT_EQ(clEnqueueReadBuffer(static_cast<cl_command_queue>(ours.queue), buffer, CL_TRUE, 0,
                                  bytes, pixels, 0, nullptr, nullptr),
              CL_SUCCESS);
    EXPECT_TRUE(matches(result, blurred));
}

TEST_F(ExternalOpenCl, WrongHandlesAreRefused) {
    const ClApplication application;
    const ClApplication other;
    EXPECT_TRUE(is_refused([] { adopt_opencl_context(nullptr); }, "null"));
    EXPECT_TRUE(
        is_refused([&] { adopt_opencl_context(application.context.get(), nullptr); }, "null"));
    EXPECT_TRUE(
        is_refused([&] { adopt_opencl_context(application.context.get(), other.queue.get()); },
                   "another context"));

    const Device device = adopt_opencl_context(application.context.get()).front();
    const auto write_to = [&](const NativeView& view) {
        photo.image().render(Surface(device, view));
    };
    EXPECT_TRUE(
        is_refused([&] { write_to(view_of(other.make_buffer(blank))); }, "another context"));
    EXPECT_TRUE(is_refused(
        [&] {
            write_to(view_of(application.make_buffer({size, grey8})));
        },
        "bytes"));
    EXPECT_TRUE(is_refused(
        [&] { write_to(view_of(application.make_buffer(blank, CL_MEM_READ_ONLY))); }, "read-only"));
    EXPECT_TRUE(is_refused([&] { write_to(gl_texture(1, size.width, size.height)); }, "cl_mem"));

    const Shared<cl_mem> buffer = application.make_buffer(blank);
    NativeView unaligned = view_of(buffer);
    unaligned.format = {SampleType::f32, 1};
    unaligned.offset = 2;
    EXPECT_TRUE(is_refused([&] { write_to(unaligned); }, "multiples of 4"));
}

}  // namespace
}  // namespace polyglaze::test
