#pragma once

#include <HalideBuffer.h>
#include <HalideRuntimeOpenCL.h>
#include <HalideRuntimeOpenGLCompute.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "polyglaze/halide.hpp"

extern "C" {

// The pipelines, in the form that takes the addresses of the arguments.
using Pipeline = int(void**);
Pipeline cpu_stencil_argv, opencl_stencil_argv, openglcompute_stencil_argv;
Pipeline cpu_stages_argv, opencl_stages_argv, openglcompute_stages_argv;
Pipeline cpu_reduction_argv, opencl_reduction_argv, openglcompute_reduction_argv;
Pipeline cpu_types_argv, opencl_types_argv, openglcompute_types_argv;
Pipeline cpu_wide_types_argv, opencl_wide_types_argv;
Pipeline cpu_halves_argv, openglcompute_halves_argv;
Pipeline cpu_images_argv, opencl_images_argv;

// Halide 14 has no header for these.
int halide_release_cl_context(void* user_context);
const halide_device_interface_t* halide_opengl_device_interface();
int halide_opengl_initialize_kernels(void*, void**, const char*, int);
int halide_opengl_run(void*, void*, const char*, int, int, int, int, int, int, int, std::size_t*,
                      void**, std::int8_t*, int, float*, int, int);
int halide_opengl_wrap_texture(void*, halide_buffer_t*, std::uint64_t);
int halide_opengl_wrap_render_target(void*, halide_buffer_t*);
int halide_opengl_detach_texture(void*, halide_buffer_t*);
std::uintptr_t halide_opengl_get_texture(void*, halide_buffer_t*);
void halide_opengl_context_lost(void*);
}

namespace halide_test {

using Buffer = Halide::Runtime::Buffer<>;
using Interface = const halide_device_interface_t*;
using testing::HasSubstr;

/// A buffer of seeded noise that is dirty on the host. Floats are multiples of 1/16, so their sums
/// are exact.
Buffer noise(halide_type_t type, const std::vector<int>& extents, unsigned seed = 1);
Buffer zeros(halide_type_t type, const std::vector<int>& extents);

/// The elements on the host, in a buffer that has no device.
Buffer host_copy(const Buffer& buffer);

/// Moves a buffer's mins. Halide's own `set_min` would drop the device's memory.
inline void move_to(Buffer& buffer, int x, int y) {
    buffer.raw_buffer()->dim[0].min = x;
    buffer.raw_buffer()->dim[1].min = y;
}

/// Compares two buffers, after copying `actual` to the host.
testing::AssertionResult same(Buffer& actual, const Buffer& expected);

inline void* address_of(Buffer& buffer) {
    return buffer.raw_buffer();
}

template <class Scalar>
void* address_of(Scalar& scalar) {
    return &scalar;
}

template <class... Arguments>
int call(Pipeline* pipeline, Arguments&... arguments) {
    std::array<void*, sizeof...(Arguments)> addresses{address_of(arguments)...};
    return pipeline(addresses.data());
}

/// Runs a form of the stencil on fresh buffers, and compares it with the CPU's.
testing::AssertionResult stencil_is_right(Pipeline* stencil, unsigned seed = 1);

/// Whether a module of ours has the buffer, on a device of that API. Its name must match
/// POLYGLAZE_TEST_DEVICES, if that is set.
testing::AssertionResult is_on(const Buffer& buffer, const std::string& api);

/// Collects the messages that go to `halide_error`. Any that the test has not taken is a failure.
/// At the end, all modules are released.
class Errors {
public:
    Errors();
    ~Errors();

    Errors(const Errors&) = delete;
    Errors& operator=(const Errors&) = delete;

    static std::string take();
};

}  // namespace halide_test
