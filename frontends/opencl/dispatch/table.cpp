#include "dispatch/table.hpp"

#include "dispatch/entry.hpp"
#include "dispatch/object.hpp"

namespace polyglaze::icd {
namespace {

cl_icd_dispatch make_table() {
    cl_icd_dispatch table{};
    for (const auto add :
         {add_platform_calls, add_device_calls, add_context_calls, add_queue_calls, add_event_calls,
          add_memory_calls, add_buffer_commands, add_image_calls, add_image_commands,
          add_map_commands, add_sampler_calls, add_program_calls, add_build_calls, add_kernel_calls,
          add_launch_commands, add_unsupported_calls}) {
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

const cl_icd_dispatch& polyglaze::opencl_dispatch_table() {
    return icd::dispatch_table();
}
