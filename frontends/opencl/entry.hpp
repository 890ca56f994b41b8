#pragma once

#include "answer.hpp"
#include "base/trace.hpp"
#include "os/forks.hpp"

// Makes a dispatch table's entry of a C++ function. The entry has the function's parameters, and
// after them those that its kind of call always has. No exception gets past it.

namespace polyglaze::icd {

/// Runs a call, logs it, and returns its status.
template <class Body>
cl_int serve(const char* name, const Body& body) noexcept {
    const bool is_logged = base::trace().recording() && !os::is_forked_child();
    const auto start = is_logged ? base::Clock::now() : base::Clock::time_point();
    cl_int status = CL_SUCCESS;
    try {
        os::require_not_forked();
        body();
    } catch (...) {
        status = status_of(std::current_exception());
    }
    try {
        if (is_logged) {
            base::trace().add_here(name, start, opencl::status_name(status));
        }
    } catch (const std::bad_alloc&) {
        // The call itself has been done.
    }
    return status;
}

/// The same for a call that makes something, and reports through its last parameter.
template <class Body>
auto serve_making(const char* name, cl_int* status, const Body& body) noexcept {
    decltype(body()) made = nullptr;
    const cl_int result = serve(name, [&] { made = body(); });
    if (status != nullptr) {
        *status = result;
    }
    return made;
}

/// A string as a template's argument.
struct CallName {
    constexpr explicit CallName(std::string_view name) { std::ranges::copy(name, letters.begin()); }

    std::array<char, 48> letters{};
};

template <CallName name, auto function>
struct Entry;

/// Whether an application can pass them. A command's function takes a `Request` too.
template <class... Args>
constexpr bool are_plain = std::conjunction_v<std::is_scalar<Args>...>;

template <CallName name, class... Args, void (*function)(Args...)>
    requires are_plain<Args...>
struct Entry<name, function> {
    static cl_int CL_API_CALL call(Args... args) {
        return serve(name.letters.data(), [&] { function(args...); });
    }
};

template <CallName name, class Made, class... Args, Made* (*function)(Args...)>
    requires are_plain<Args...>
struct Entry<name, function> {
    static Made* CL_API_CALL call(Args... args, cl_int* status) {
        return serve_making(name.letters.data(), status, [&] { return function(args...); });
    }
};

template <CallName name, class... Args, Answer (*function)(Args...)>
struct Entry<name, function> {
    static cl_int CL_API_CALL call(Args... args, std::size_t room, void* value, std::size_t* size) {
        return serve(name.letters.data(), [&] { function(args...).deliver(room, value, size); });
    }
};

#define POLYGLAZE_ENTRY(name, function) &Entry<CallName(#name), function>::call
#define POLYGLAZE_SERVE(name, function) table.name = POLYGLAZE_ENTRY(name, function)

// Each fills its slots.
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
void add_absent_calls(cl_icd_dispatch& table);

/// clSetKernelSplitPOLYGLAZE, which has no slot.
void* kernel_split_entry();

}  // namespace polyglaze::icd
