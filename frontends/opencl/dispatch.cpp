// The dispatch table, and the few symbols through which a loader finds it.

#include "entry.hpp"
#include "object.hpp"
#include "polyglaze/export.hpp"

namespace polyglaze::icd {
namespace {

cl_icd_dispatch make_table() {
    cl_icd_dispatch table{};
    for (const auto add :
         {add_platform_calls, add_device_calls, add_context_calls, add_queue_calls, add_event_calls,
          add_memory_calls, add_buffer_commands, add_image_calls, add_image_commands,
          add_map_commands, add_sampler_calls, add_program_calls, add_build_calls, add_kernel_calls,
          add_launch_commands, add_absent_calls}) {
        add(table);
    }
    return table;
}

}  // namespace

const cl_icd_dispatch& dispatch_table() {
    static const cl_icd_dispatch table = make_table();
    return table;
}

}  // namespace polyglaze::icd

extern "C" {

/// By this, Polyglaze knows not to take the library for a vendor's.
POLYGLAZE_API extern const int polyglaze_opencl_platform = 1;

POLYGLAZE_API void* CL_API_CALL clGetExtensionFunctionAddress(const char* func_name) {
    return polyglaze::icd::dispatch_table().clGetExtensionFunctionAddress(func_name);
}

POLYGLAZE_API cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint num_entries,
                                                        cl_platform_id* platforms,
                                                        cl_uint* num_platforms) {
    return polyglaze::icd::dispatch_table().clGetPlatformIDs(num_entries, platforms, num_platforms);
}

}  // extern "C"
