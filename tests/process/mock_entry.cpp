// The entry point of each of the tests' OpenCL vendor libraries.

#include <algorithm>
#include <string_view>

#include "mock_opencl.hpp"

namespace {

cl_int get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
    static const std::vector<cl_platform_id> all = polyglaze::test::mock::make_platforms();
    std::copy_n(all.begin(), std::min<std::size_t>(capacity, all.size()), platforms);
    if (count != nullptr) {
        *count = static_cast<cl_uint>(all.size());
    }
    return all.empty() ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(
    const char* func_name) {
    const bool known = std::string_view(func_name) == "clIcdGetPlatformIDsKHR";
    return known ? reinterpret_cast<void*>(get_platform_ids) : nullptr;
}
