#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "os/forks.hpp"
#include "polyglaze/error.hpp"

// The raw OpenCL API, with owning handles, checked calls and typed queries. Only the functions of
// OpenCL 1.2 are called.

namespace polyglaze::opencl {

/// Returns the dispatch table of the vendor that made `object`. Every object of an installable
/// client driver starts with a pointer to that table.
inline const cl_icd_dispatch& api(const void* object) {
    return **static_cast<const cl_icd_dispatch* const*>(object);
}

/// Returns the name of a status, such as "CL_INVALID_VALUE".
std::string status_name(cl_int status);

/// An error that carries OpenCL's status.
class StatusError : public Error {
public:
    StatusError(cl_int status, const std::string& message);
    StatusError(ErrorCode code, cl_int status, const std::string& message)
        : Error(code, message), status_(status) {}

    cl_int status() const { return status_; }

private:
    cl_int status_;
};

/// Unless the status is CL_SUCCESS, raises a `StatusError` that names `call` and the status.
void check(cl_int status, std::string_view call);

/// One reference to an OpenCL object. Copies share the object.
template <class Raw, auto retain, auto release>
class Handle {
public:
    Handle() = default;

    /// Takes over the reference that a clCreate or clEnqueue function gave.
    explicit Handle(Raw raw) : raw_(raw) {}

    /// Adds a reference of our own to the application's object.
    static Handle retained(Raw raw) {
        (api(raw).*retain)(raw);
        return Handle(raw);
    }

    Handle(const Handle& other) : raw_(other.raw_) {
        if (raw_ != nullptr) {
            (api(raw_).*retain)(raw_);
        }
    }
    Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
    Handle& operator=(Handle other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~Handle() {
        if (raw_ != nullptr && !os::are_drivers_forbidden()) {
            (api(raw_).*release)(raw_);
        }
    }

    Raw get() const { return raw_; }

    /// Gives access to the dispatch table of the object's vendor.
    const cl_icd_dispatch* operator->() const { return &api(raw_); }

private:
    Raw raw_ = nullptr;
};

using Context =
    Handle<cl_context, &cl_icd_dispatch::clRetainContext, &cl_icd_dispatch::clReleaseContext>;
using Queue = Handle<cl_command_queue, &cl_icd_dispatch::clRetainCommandQueue,
                     &cl_icd_dispatch::clReleaseCommandQueue>;
using Buffer =
    Handle<cl_mem, &cl_icd_dispatch::clRetainMemObject, &cl_icd_dispatch::clReleaseMemObject>;
using ProgramHandle =
    Handle<cl_program, &cl_icd_dispatch::clRetainProgram, &cl_icd_dispatch::clReleaseProgram>;
using Kernel =
    Handle<cl_kernel, &cl_icd_dispatch::clRetainKernel, &cl_icd_dispatch::clReleaseKernel>;
using SamplerHandle =
    Handle<cl_sampler, &cl_icd_dispatch::clRetainSampler, &cl_icd_dispatch::clReleaseSampler>;
using Event = Handle<cl_event, &cl_icd_dispatch::clRetainEvent, &cl_icd_dispatch::clReleaseEvent>;

/// Calls a clCreate function, whose last parameter is the status.
template <class Owner, class Function, class... Args>
Owner create(std::string_view call, Function function, Args... args) {
    cl_int status = CL_SUCCESS;
    Owner object(function(args..., &status));
    check(status, call);
    return object;
}

/// Calls a clGet...Info function for an array of any length.
template <class Element, class Function, class... Args>
std::vector<Element> query_array(Function function, Args... args) {
    std::size_t size = 0;
    check(function(args..., 0, nullptr, &size), "an OpenCL query");
    std::vector<Element> elements(size / sizeof(Element));  // NOLINT(*-sizeof-*): also handles
    if (size > 0) {
        check(function(args..., size, elements.data(), nullptr), "an OpenCL query");
    }
    return elements;
}

/// Calls a clGet...Info function for a value of fixed size, or for a string.
template <class Value, class Function, class... Args>
Value query(Function function, Args... args) {
    Value value{};
    if constexpr (std::is_same_v<Value, std::string>) {
        const std::vector<char> characters = query_array<char>(function, args...);
        value.assign(characters.begin(), std::ranges::find(characters, '\0'));
    } else {
        // NOLINTNEXTLINE(*-sizeof-*): also handles
        check(function(args..., sizeof value, &value, nullptr), "an OpenCL query");
    }
    return value;
}

template <class Value>
Value device_property(cl_device_id device, cl_device_info property) {
    return query<Value>(api(device).clGetDeviceInfo, device, property);
}

}  // namespace polyglaze::opencl
