#pragma once

#include "buffers/storage.hpp"
#include "report.hpp"

namespace polyglaze::halide {

/// One of Halide's device interfaces. Every function returns Halide's code, and reports the cause
/// of a failure. Safe from any thread.
class Module {
public:
    using Capability = decltype(halide_device_interface_t::compute_capability);

    /// The table through which the core runtime calls a module. `instance` is the function that
    /// returns that module.
    template <const Module& (*instance)()>
    static const halide_device_interface_impl_t& function_table();

    Module(ContextProvider& contexts, const MemoryLayout& memory_layout,
           const halide_device_interface_impl_t& function_table, Capability capability = nullptr)
        : contexts_(contexts),
          memory_layout_(memory_layout),
          device_interface_{.compute_capability = capability, .impl = &function_table} {}

    const halide_device_interface_t& device_interface() const { return device_interface_; }

    /// Whether the interface belongs to one of our modules.
    static bool has(const halide_device_interface_t* device_interface);

    int allocate(void* user_context, halide_buffer_t* buffer) const;
    int allocate_with_host(void* user_context, halide_buffer_t* buffer) const;
    int sync(void* user_context, halide_buffer_t* buffer) const;
    int release(void* user_context) const;
    int copy_to_host(void* user_context, halide_buffer_t* buffer) const;
    int copy_to_device(void* user_context, halide_buffer_t* buffer) const;
    int copy_buffer(void* user_context, halide_buffer_t* from,
                    const halide_device_interface_t* destination, halide_buffer_t* to) const;
    int wrap(void* user_context, halide_buffer_t* buffer, std::uint64_t handle) const;

    static int free(void* user_context, halide_buffer_t* buffer);
    static int free_with_host(void* user_context, halide_buffer_t* buffer);
    static int crop(void* user_context, const halide_buffer_t* whole, halide_buffer_t* part);
    static int slice(void* user_context, const halide_buffer_t* whole, int axis, int position,
                     halide_buffer_t* part);
    static int release_crop(void* user_context, halide_buffer_t* buffer);
    static int disown(void* user_context, halide_buffer_t* buffer);

    /// The API's name for the buffer's memory, or 0 if it has none.
    static std::uintptr_t native_handle(void* user_context, const halide_buffer_t* buffer);

private:
    /// Does nothing, since only a JIT's modules need counting. This function's address marks a
    /// table as ours.
    static void stay_loaded();

    template <const Module& (*instance)(), auto member, class... Args>
    static int call(Args... args) {
        return (instance().*member)(args...);
    }

    ContextProvider& contexts_;
    MemoryLayout memory_layout_;
    halide_device_interface_t device_interface_;
};

template <const Module& (*instance)()>
const halide_device_interface_impl_t& Module::function_table() {
    static constexpr halide_device_interface_impl_t table{
        .use_module = stay_loaded,
        .release_module = stay_loaded,
        .device_malloc = call<instance, &Module::allocate>,
        .device_free = free,
        .device_sync = call<instance, &Module::sync>,
        .device_release = call<instance, &Module::release>,
        .copy_to_host = call<instance, &Module::copy_to_host>,
        .copy_to_device = call<instance, &Module::copy_to_device>,
        .device_and_host_malloc = call<instance, &Module::allocate_with_host>,
        .device_and_host_free = free_with_host,
        .buffer_copy = call<instance, &Module::copy_buffer>,
        .device_crop = crop,
        .device_slice = slice,
        .device_release_crop = release_crop,
        .wrap_native = call<instance, &Module::wrap>,
        .detach_native = disown,
    };
    return table;
}

}  // namespace polyglaze::halide
