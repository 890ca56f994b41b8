#pragma once

#include "base/trace.hpp"
#include "dispatch/info_value.hpp"
#include "os/forks.hpp"

// Turns a C++ function into an entry of the dispatch table. The entry takes the function's
// parameters, followed by those that every call of its kind has, such as the pointer for the
// status. No exception escapes from an entry.

namespace polyglaze::icd {

/// Runs a call, adds it to the trace, and returns its status.
template <class Body>
cl_int run_api_call(const char* name, const Body& body) noexcept {
    const bool is_logged = base::trace().recording() && !os::are_drivers_forbidden();
    const auto start = is_logged ? base::Clock::now() : base::Clock::time_point();
    cl_int status = CL_SUCCESS;
    try {
        os::require_drivers_allowed();
        body();
    } catch (...) {
        status = status_of(std::current_exception());
    }
    try {
        if (is_logged) {
            base::trace().add_here(name, start, opencl::status_name(status));
        }
    } catch (const std::bad_alloc&) {
        // Only the trace loses something: the call has been done.
    }
    return status;
}

/// The same for a call that creates an object, and returns its status through a pointer.
template <class Body>
auto run_create_call(const char* name, cl_int* status, const Body& body) noexcept {
    decltype(body()) made = nullptr;
    const cl_int result = run_api_call(name, [&] { made = body(); });
    if (status != nullptr) {
        *status = result;
    }
    return made;
}

/// A call's name, as a template argument.
struct CallName {
    constexpr explicit CallName(std::string_view name) {
        std::ranges::copy(name, characters.begin());
    }

    std::array<char, 48> characters{};
};

template <CallName name, auto function>
struct Entry;

/// Whether these are all types of OpenCL's C API. The function of a clEnqueue call also takes a
/// `Request`, and has its own `Entry` in request.hpp.
template <class... Args>
constexpr bool are_plain = std::conjunction_v<std::is_scalar<Args>...>;

template <CallName name, class... Args, void (*function)(Args...)>
    requires are_plain<Args...>
struct Entry<name, function> {
    static cl_int CL_API_CALL call(Args... args) {
        return run_api_call(name.characters.data(), [&] { function(args...); });
    }
};

template <CallName name, class Made, class... Args, Made* (*function)(Args...)>
    requires are_plain<Args...>
struct Entry<name, function> {
    static Made* CL_API_CALL call(Args... args, cl_int* status) {
        return run_create_call(name.characters.data(), status, [&] { return function(args...); });
    }
};

template <CallName name, class... Args, InfoValue (*function)(Args...)>
struct Entry<name, function> {
    static cl_int CL_API_CALL call(Args... args, std::size_t capacity, void* value,
                                   std::size_t* size) {
        return run_api_call(name.characters.data(),
                            [&] { function(args...).copy_to(capacity, value, size); });
    }
};

#define POLYGLAZE_ENTRY(name, function) &Entry<CallName(#name), function>::call
#define POLYGLAZE_DISPATCH(name, function) table.name = POLYGLAZE_ENTRY(name, function)

// Each of these fills in its part of the table.
void add_platform_calls(cl_icd_dispatch& table);
void add_device_calls(cl_icd_dispatch& table);
void add_context_calls(cl_icd_dispatch& table);
void add_queue_calls(cl_icd_dispatch& table);
void add_event_calls(cl_icd_dispatch& table);
void add_memory_calls(cl_icd_dispatch& table);
void add_buffer_commands(cl_icd_dispatch& table);
void add_image_calls(cl_icd_dispatch& table);
void add_image_commands(cl_icd_dispatch& table);
void add_map_commands(cl_icd_dispatch& table);
void add_sampler_calls(cl_icd_dispatch& table);
void add_program_calls(cl_icd_dispatch& table);
void add_build_calls(cl_icd_dispatch& table);
void add_kernel_calls(cl_icd_dispatch& table);
void add_launch_commands(cl_icd_dispatch& table);
void add_unsupported_calls(cl_icd_dispatch& table);

/// The entry of clSetKernelSplitPOLYGLAZE, which is an extension and so not in the table.
void* kernel_split_entry();

}  // namespace polyglaze::icd
