#pragma once

#include "drivers/opencl/api.hpp"
#include "polyglaze/export.hpp"

namespace polyglaze {

/// The platform's functions. This is all that libpolyglaze-opencl.so uses of libpolyglaze, and it
/// stays in every release. So the platform works with whichever copy of the library a process has
/// loaded, such as one that an application or a Python wheel carries.
POLYGLAZE_API const cl_icd_dispatch& opencl_dispatch_table();

}  // namespace polyglaze
