// An application that replaces the hooks. It is a program of its own, since that affects the whole
// process.

#include <EGL/egl.h>

#include <future>
#include <thread>

#include "embedding/gl_application.hpp"
#include "opencl_application.hpp"

namespace halide_test {
namespace {

using polyglaze::test::GlContext;

struct Hooked {
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    int acquired = 0;
    int released = 0;
    int status = 0;
    int addresses_asked = 0;
    const GlContext* gl = nullptr;
} hooked;

}  // namespace

extern "C" int halide_acquire_cl_context(void* /*user_context*/, cl_context* context,
                                         cl_command_queue* queue, bool /*create*/) {
    EXPECT_EQ(hooked.acquired++, hooked.released);
    *context = hooked.context;
    *queue = hooked.queue;
    return hooked.status;
}

extern "C" int halide_release_cl_context(void* /*user_context*/) {
    EXPECT_EQ(++hooked.released, hooked.acquired);
    return 0;
}

extern "C" int halide_opengl_create_context(void* /*user_context*/) {
    if (hooked.gl != nullptr) {
        hooked.gl->make_current();
    }
    return hooked.status;
}

extern "C" void* halide_opengl_get_proc_address(void* /*user_context*/, const char* name) {
    ++hooked.addresses_asked;
    return reinterpret_cast<void*>(eglGetProcAddress(name));
}

namespace {

class Hooks : public testing::Test {
protected:
    void TearDown() override { hooked = {}; }

    static Owned<cl_context> make_context() {
        return {clCreateContext(nullptr, 1, std::array{device()}.data(), nullptr, nullptr, nullptr),
                clReleaseContext};
    }

    static Owned<cl_command_queue> use_new_queue(const Owned<cl_context>& context) {
        hooked.context = context.get();
        hooked.queue = clCreateCommandQueue(context.get(), device(), 0, nullptr);
        return {hooked.queue, clReleaseCommandQueue};
    }

    Errors errors;

private:
    static cl_device_id device() {
        return static_cast<cl_device_id>(
            polyglaze::opencl_handles(polyglaze::Device::find("opencl")).device);
    }
};

TEST_F(Hooks, EachOpenClContextGetsItsOwnProgramsAndIsReleased) {
    for (int round = 0; round < 2; ++round) {
        const Owned<cl_context> context = make_context();
        const Owned<cl_command_queue> queue = use_new_queue(context);
        const auto references = [&] {
            return references_to(context.get(), clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT);
        };
        const cl_uint before = references();
        EXPECT_TRUE(stencil_is_right(opencl_stencil_argv));
        EXPECT_GT(references(), before);
        halide_device_release(nullptr, halide_opencl_device_interface());
        // A driver's own threads may drop their references a moment later.
        for (int turn = 0; turn < 1000 && references() != before; ++turn) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        EXPECT_EQ(references(), before);
    }
    EXPECT_GT(hooked.released, 0);
}

TEST_F(Hooks, ABufferServesEveryQueueOfItsContextAndMovesToAnother) {
    const std::array contexts{make_context(), make_context()};
    Buffer input = noise(halide_type_of<std::uint8_t>(), {20, 20});
    Buffer output = zeros(input.type(), {20, 20});
    Buffer expected = host_copy(output);
    ASSERT_EQ(call(cpu_stencil_argv, input, expected), 0);
    for (const int index : {0, 0, 1}) {
        const Owned<cl_command_queue> queue = use_new_queue(contexts.at(index));
        output.as<std::uint8_t>().fill(0);
        ASSERT_EQ(call(opencl_stencil_argv, input, output), 0);
        EXPECT_TRUE(same(output, expected));
    }
}

TEST_F(Hooks, AnUploadHasLandedBeforeAnotherQueueReadsIt) {
    const Owned<cl_context> context = make_context();
    const Owned<cl_command_queue> busy = use_new_queue(context);
    Buffer input = noise(halide_type_of<std::uint8_t>(), {20, 20});
    Buffer output = zeros(input.type(), {20, 20});
    Buffer expected = host_copy(output);
    ASSERT_EQ(call(cpu_stencil_argv, input, expected), 0);
    EXPECT_TRUE(stencil_is_right(opencl_stencil_argv, 2));

    const Owned<cl_event> gate(clCreateUserEvent(context.get(), nullptr), clReleaseEvent);
    clEnqueueBarrierWithWaitList(busy.get(), 1, std::array{gate.get()}.data(), nullptr);
    const std::jthread opener([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
        clSetUserEventStatus(gate.get(), CL_COMPLETE);
    });
    ASSERT_EQ(input.copy_to_device(halide_opencl_device_interface()), 0);
    const Owned<cl_command_queue> idle = use_new_queue(context);
    ASSERT_EQ(call(opencl_stencil_argv, input, output), 0);
    EXPECT_TRUE(same(output, expected));
}

TEST_F(Hooks, TheGlHookIsAskedOnEachThreadThatHasNoContext) {
    const GlContext context(polyglaze::test::gl_kinds[0]);
    GlContext::make_none_current();
    hooked.gl = &context;
    std::async(std::launch::async, [] {
        EXPECT_TRUE(stencil_is_right(openglcompute_stencil_argv));
        GlContext::make_none_current();
    }).get();
    EXPECT_GT(std::exchange(hooked.addresses_asked, 0), 50);

    Buffer buffer = zeros(halide_type_of<float>(), {4});
    ASSERT_EQ(buffer.device_malloc(halide_openglcompute_device_interface()), 0);
    EXPECT_TRUE(glIsBuffer(buffer.raw_buffer()->device));
    EXPECT_LT(hooked.addresses_asked, 5) << "the same context was adopted again";
}

TEST_F(Hooks, AFailingHookIsNamed) {
    hooked.status = -5;
    Buffer buffer = zeros(halide_type_of<float>(), {4});
    EXPECT_NE(buffer.device_malloc(halide_opencl_device_interface()), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("halide_acquire_cl_context returned -5"));
    EXPECT_NE(buffer.device_malloc(halide_openglcompute_device_interface()), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("halide_opengl_create_context returned -5"));
}

}  // namespace
}  // namespace halide_test
