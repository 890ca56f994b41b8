#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

#include "drivers/opencl/api.hpp"

// What the tests' vendor libraries share. Callers reach a driver through the dispatch table that
// each object points to first. So the mock hands out PoCL's own objects, and redirects that pointer
// to a changed copy of the table.

namespace polyglaze::test::mock {

/// Each vendor library defines this. It is called once.
std::vector<cl_platform_id> make_platforms();

/// Returns the first platform of a vendor's library, or null if that cannot be loaded.
inline cl_platform_id platform_of(const char* vendor) {
    void* const library = dlopen(vendor, RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) {
        return nullptr;
    }
    const auto look_up =
        reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
    const auto list =
        reinterpret_cast<decltype(&clGetPlatformIDs)>(look_up("clIcdGetPlatformIDsKHR"));
    cl_platform_id platform = nullptr;
    list(1, &platform, nullptr);
    return platform;
}

inline cl_icd_dispatch pocl;
inline cl_icd_dispatch wrapped;

template <class Object>
Object wrap(Object object) {
    if (object != nullptr) {
        *reinterpret_cast<const cl_icd_dispatch**>(object) = &wrapped;
    }
    return object;
}

/// Makes the functions of `wrapped` fail on that device as `MockFaults` and the watchdog say.
void add_faults(cl_device_id device);

/// Gives the functions of `wrapped` the limits of other vendors' devices. See mock_limits.cpp.
void add_limits();

/// Answers a query with a text.
cl_int return_text(const std::string& text, std::size_t capacity, void* value, std::size_t* size);

}  // namespace polyglaze::test::mock
