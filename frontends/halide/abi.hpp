#pragma once

#include <cstddef>
#include <cstdint>

// What compiled pipelines and Halide's core runtime expect of a module. It has been the same from
// Halide 8 to 21, and is declared here so that building needs no Halide.

extern "C" {

struct halide_type_t {
    enum Code : std::uint8_t { signed_integer, unsigned_integer, floating_point };

    std::size_t bytes() const { return (bits + 7U) / 8; }

    Code code;
    std::uint8_t bits;
    std::uint16_t lanes;
};

struct halide_dimension_t {
    std::int32_t min;
    std::int32_t extent;
    std::int32_t stride;
    std::uint32_t flags;
};

struct halide_device_interface_t;

struct halide_buffer_t {
    static constexpr std::uint64_t host_dirty = 1;
    static constexpr std::uint64_t device_dirty = 2;

    bool is(std::uint64_t flag) const { return (flags & flag) != 0; }

    std::uint64_t device;
    const halide_device_interface_t* device_interface;
    std::byte* host;
    std::uint64_t flags;
    halide_type_t type;
    std::int32_t dimensions;
    halide_dimension_t* dim;
    void* padding;
};

// The core runtime, which the application links. Every first parameter is its user context.
int halide_device_malloc(void*, halide_buffer_t*, const halide_device_interface_t*);
int halide_device_free(void*, halide_buffer_t*);
int halide_device_sync(void*, halide_buffer_t*);
void halide_device_release(void*, const halide_device_interface_t*);
int halide_copy_to_host(void*, halide_buffer_t*);
int halide_copy_to_device(void*, halide_buffer_t*, const halide_device_interface_t*);
int halide_device_and_host_malloc(void*, halide_buffer_t*, const halide_device_interface_t*);
int halide_device_and_host_free(void*, halide_buffer_t*);
int halide_buffer_copy(void*, halide_buffer_t*, const halide_device_interface_t*, halide_buffer_t*);
int halide_device_crop(void*, const halide_buffer_t*, halide_buffer_t*);
int halide_device_slice(void*, const halide_buffer_t*, int, int, halide_buffer_t*);
int halide_device_release_crop(void*, halide_buffer_t*);
int halide_device_wrap_native(void*, halide_buffer_t*, std::uint64_t,
                              const halide_device_interface_t*);
int halide_device_detach_native(void*, halide_buffer_t*);
void* halide_malloc(void*, std::size_t);
void halide_free(void*, void*);
void halide_error(void*, const char*);
int halide_get_gpu_device(void*);

/// The functions of a module that the core runtime calls.
struct halide_device_interface_impl_t {
    using OnBuffer = int (*)(void*, halide_buffer_t*);

    void (*use_module)();
    void (*release_module)();
    OnBuffer device_malloc;
    OnBuffer device_free;
    OnBuffer device_sync;
    int (*device_release)(void*);
    OnBuffer copy_to_host;
    OnBuffer copy_to_device;
    OnBuffer device_and_host_malloc;
    OnBuffer device_and_host_free;
    decltype(&halide_buffer_copy) buffer_copy;
    decltype(&halide_device_crop) device_crop;
    decltype(&halide_device_slice) device_slice;
    OnBuffer device_release_crop;
    int (*wrap_native)(void*, halide_buffer_t*, std::uint64_t);
    OnBuffer detach_native;
};

/// The functions that applications call. All but the last two members lead to the core runtime.
struct halide_device_interface_t {
    decltype(&halide_device_malloc) device_malloc = halide_device_malloc;
    decltype(&halide_device_free) device_free = halide_device_free;
    decltype(&halide_device_sync) device_sync = halide_device_sync;
    decltype(&halide_device_release) device_release = halide_device_release;
    decltype(&halide_copy_to_host) copy_to_host = halide_copy_to_host;
    decltype(&halide_copy_to_device) copy_to_device = halide_copy_to_device;
    decltype(&halide_device_and_host_malloc) device_and_host_malloc = halide_device_and_host_malloc;
    decltype(&halide_device_and_host_free) device_and_host_free = halide_device_and_host_free;
    decltype(&halide_buffer_copy) buffer_copy = halide_buffer_copy;
    decltype(&halide_device_crop) device_crop = halide_device_crop;
    decltype(&halide_device_slice) device_slice = halide_device_slice;
    decltype(&halide_device_release_crop) device_release_crop = halide_device_release_crop;
    decltype(&halide_device_wrap_native) wrap_native = halide_device_wrap_native;
    decltype(&halide_device_detach_native) detach_native = halide_device_detach_native;
    int (*compute_capability)(void*, int*, int*) = nullptr;
    const halide_device_interface_impl_t* impl = nullptr;
};

}  // extern "C"

namespace polyglaze::halide {

/// The values of `halide_error_code_t` that a module returns.
enum class Failure {
    generic = -1,
    copy_to_host = -14,
    copy_to_device = -15,
    device_malloc = -16,
    device_sync = -17,
    device_free = -18,
    device_run = -23,
    wrap_native = -32,
    detach_native = -33,
    buffer_copy = -39,
    device_crop = -41,
    incompatible_device_interface = -42,
};

}  // namespace polyglaze::halide

#define POLYGLAZE_HALIDE_ENTRY extern "C" __attribute__((visibility("default")))

/// An entry point that the application may replace with its own definition.
#define POLYGLAZE_HALIDE_HOOK POLYGLAZE_HALIDE_ENTRY __attribute__((weak))
