// All of libpolyglaze-opencl.so: the symbols through which an ICD loader finds the platform.
//
// The platform itself is a part of libpolyglaze, so that a process which uses both has one runtime.

#include "dispatch/table.hpp"

extern "C" {

/// When Polyglaze searches for vendors' drivers, it skips a library that has this symbol.
POLYGLAZE_API extern const int polyglaze_opencl_platform = 1;

POLYGLAZE_API void* CL_API_CALL clGetExtensionFunctionAddress(const char* func_name) {
    return polyglaze::opencl_dispatch_table().clGetExtensionFunctionAddress(func_name);
}

POLYGLAZE_API cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint num_entries,
                                                        cl_platform_id* platforms,
                                                        cl_uint* num_platforms) {
    return polyglaze::opencl_dispatch_table().clGetPlatformIDs(num_entries, platforms,
                                                               num_platforms);
}

}  // extern "C"
