#pragma once

// What libpolyglaze-halide offers to C and C++ besides Halide's own functions (docs/halide.md).

#ifdef __cplusplus
extern "C" {
#endif

struct halide_device_interface_t;

/// Returns 1 if the interface is Polyglaze's, else 0. Pass `halide_opencl_device_interface()`,
/// another API's interface, or a buffer's `device_interface`. Any thread may call it.
__attribute__((visibility("default"))) int polyglaze_halide_is_active(
    const struct halide_device_interface_t* device_interface);

#ifdef __cplusplus
}
#endif
