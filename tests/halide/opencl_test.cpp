// The features that only the OpenCL module has.

#include "common/scoped_variable.hpp"
#include "opencl_application.hpp"

namespace halide_test {
namespace {

class OpenCl : public testing::Test {
protected:
    OpenCl() {
        EXPECT_EQ(halide_acquire_cl_context(nullptr, &context, &queue, true), 0);
        halide_release_cl_context(nullptr);
    }

    void TearDown() override {
        halide_opencl_set_platform_name("");
        halide_opencl_set_device_type("");
        halide_opencl_set_build_options("");
        halide_set_gpu_device(-1);
    }

    Owned<cl_mem> memory_with(const Buffer& elements) const {
        return {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, elements.size_in_bytes(),
                               elements.data(), nullptr),
                clReleaseMemObject};
    }

    static cl_uint references(const Owned<cl_mem>& memory) {
        return references_to(memory.get(), clGetMemObjectInfo, CL_MEM_REFERENCE_COUNT);
    }

    static std::uint64_t handle_of(const Owned<cl_mem>& memory) {
        return reinterpret_cast<std::uintptr_t>(memory.get());
    }

    /// The error that opening a device again reports.
    static std::string refusal() {
        halide_device_release(nullptr, halide_opencl_device_interface());
        zeros(halide_type_of<int>(), {1}).device_malloc(halide_opencl_device_interface());
        return Errors::take();
    }

    Errors errors;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    Buffer photo = noise(halide_type_of<std::uint8_t>(), {32, 16});
};

TEST_F(OpenCl, AWrappedBufferIsWorkedOnInPlace) {
    Buffer expected = zeros(photo.type(), {32, 16});
    const Owned<cl_mem> memory = memory_with(expected);
    Buffer output(photo.type(), nullptr, 32, 16);
    ASSERT_EQ(halide_opencl_wrap_cl_mem(nullptr, output, handle_of(memory)), 0);
    EXPECT_EQ(halide_opencl_get_cl_mem(nullptr, output), handle_of(memory));
    EXPECT_EQ(halide_opencl_get_crop_offset(nullptr, output.cropped({{3, 4}, {2, 4}})), 67);
    ASSERT_EQ(call(cpu_stencil_argv, photo, expected), 0);
    ASSERT_EQ(call(opencl_stencil_argv, photo, output), 0);
    ASSERT_EQ(halide_opencl_detach_cl_mem(nullptr, output), 0);

    Buffer result = zeros(photo.type(), {32, 16});
    clEnqueueReadBuffer(queue, memory.get(), CL_TRUE, 0, result.size_in_bytes(), result.data(), 0,
                        nullptr, nullptr);
    EXPECT_TRUE(same(result, expected));
}

TEST_F(OpenCl, WrappingTakesNoReferenceAndFreeingReleasesOne) {
    const Owned<cl_mem> memory = memory_with(photo);
    ASSERT_EQ(halide_opencl_wrap_cl_mem(nullptr, photo, handle_of(memory)), 0);
    EXPECT_EQ(references(memory), 1);
    halide_opencl_detach_cl_mem(nullptr, photo);
    EXPECT_EQ(references(memory), 1);
    clRetainMemObject(memory.get());
    ASSERT_EQ(halide_opencl_wrap_cl_mem(nullptr, photo, handle_of(memory)), 0);
    halide_device_free(nullptr, photo);
    EXPECT_EQ(references(memory), 1);

    Buffer larger = zeros(photo.type(), {33, 16});
    EXPECT_NE(halide_device_wrap_native(nullptr, larger, handle_of(memory),
                                        halide_opencl_device_interface()),
              0);
    EXPECT_THAT(Errors::take(), HasSubstr("has 512 bytes"));
    EXPECT_EQ(larger.raw_buffer()->device_interface, nullptr);
    EXPECT_EQ(references(memory), 1);
}

TEST_F(OpenCl, MemoryThatTheApplicationHasSeenIsNotReused) {
    photo.device_malloc(halide_opencl_device_interface());
    const std::uintptr_t seen = halide_opencl_get_cl_mem(nullptr, photo);
    const Owned<cl_mem> kept(reinterpret_cast<cl_mem>(seen),  // NOLINT(*-int-to-ptr)
                             clReleaseMemObject);
    clRetainMemObject(kept.get());
    photo.device_free();
    photo.device_malloc(halide_opencl_device_interface());
    EXPECT_NE(halide_opencl_get_cl_mem(nullptr, photo), seen);
}

TEST_F(OpenCl, ImagesAreAllocatedWrappedAndCropped) {
    Buffer whole = noise(halide_type_of<std::uint16_t>(), {33, 17});
    const cl_image_format format{CL_R, CL_UNSIGNED_INT16};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 33, 17};
    const Owned<cl_mem> image(
        clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, whole.data(), nullptr),
        clReleaseMemObject);
    Buffer wrapped(whole.type(), nullptr, 33, 17);
    ASSERT_EQ(wrapped.device_wrap_native(halide_opencl_image_device_interface(), handle_of(image)),
              0);

    Buffer expected = zeros(whole.type(), {20, 9}).translated({3, 2});
    ASSERT_EQ(call(cpu_images_argv, whole, expected), 0);
    for (Buffer input : {whole, wrapped, wrapped.cropped({{3, 21}, {2, 9}})}) {
        Buffer output = zeros(whole.type(), {20, 9}).translated({3, 2});
        ASSERT_EQ(call(opencl_images_argv, input, output), 0);
        EXPECT_EQ(input.raw_buffer()->device_interface, halide_opencl_image_device_interface());
        EXPECT_TRUE(same(output, expected));
    }
    Buffer wider(whole.type(), nullptr, 34, 17);
    EXPECT_NE(halide_opencl_image_wrap_cl_mem(nullptr, wider, handle_of(image)), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("extents"));
}

TEST_F(OpenCl, TheSettingsSelectTheDeviceOrSayWhyNot) {
    int major = 0;
    int minor = 0;
    EXPECT_EQ(halide_opencl_device_interface()->compute_capability(nullptr, &major, &minor), 0);
    EXPECT_GE(10 * major + minor, 12);

    halide_opencl_set_platform_name("Portable Computing");
    halide_opencl_set_device_type("cpu");
    halide_set_gpu_device(0);
    EXPECT_EQ(refusal(), "");
    photo.device_malloc(halide_opencl_device_interface());
    EXPECT_THAT(polyglaze::halide_device(*photo.raw_buffer()).info().driver, HasSubstr("Portable"));

    halide_set_gpu_device(7);
    EXPECT_THAT(refusal(), HasSubstr("device 7"));
    halide_opencl_set_platform_name("Absent");
    EXPECT_THAT(refusal(), testing::AllOf(HasSubstr("Absent"), HasSubstr("Portable")));
    halide_opencl_set_device_type("fpga");
    EXPECT_THAT(refusal(), HasSubstr("cpu, gpu or acc"));
}

TEST_F(OpenCl, WithoutSettingsTheVariableSelectsTheDevice) {
    for (const char* selection : {"cpu", "gl-compute", "native,opencl:0"}) {
        const polyglaze::test::ScopedVariable setting("POLYGLAZE_DEVICE", selection);
        EXPECT_EQ(refusal(), "") << selection;
    }
    const polyglaze::test::ScopedVariable setting("POLYGLAZE_DEVICE", "opencl:7");
    EXPECT_THAT(refusal(), HasSubstr("POLYGLAZE_DEVICE: no opencl device matches 'opencl:7'"));
}

TEST_F(OpenCl, ABadSourceIsReportedWithItsLogUntilTheOptionsFixIt) {
    const std::string source = "kernel void run(global int* out, local int* s) { *out = VALUE; }";
    const auto size = static_cast<int>(source.size());
    void* state = nullptr;
    EXPECT_NE(halide_opencl_initialize_kernels(nullptr, &state, source.data(), size), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("VALUE"));
    halide_opencl_set_build_options("-DVALUE=42");
    ASSERT_EQ(halide_opencl_initialize_kernels(nullptr, &state, source.data(), size), 0);

    Buffer out = zeros(halide_type_of<int>(), {1});
    out.copy_to_device(halide_opencl_device_interface());
    std::array<std::size_t, 2> sizes{8, 0};
    std::array<void*, 2> values{out.raw_buffer(), nullptr};
    std::array<std::int8_t, 2> is_buffer{1, 0};
    const auto run = [&](const char* entry) {
        return halide_opencl_run(nullptr, state, entry, 1, 1, 1, 1, 1, 1, 0, sizes.data(),
                                 values.data(), is_buffer.data());
    };
    EXPECT_NE(run("absent"), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("'absent' is no kernel"));
    ASSERT_EQ(run("run"), 0);
    out.set_device_dirty();
    out.copy_to_host();
    EXPECT_EQ(out.as<int>()(0), 42);
}

}  // namespace
}  // namespace halide_test
