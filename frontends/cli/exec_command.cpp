#include <algorithm>
#include <filesystem>

#include "commands.hpp"
#include "errors.hpp"
#include "installation.hpp"
#include "os/command/exec.hpp"
#include "os/command/file_attributes.hpp"
#include "os/environment.hpp"
#include "polyglaze/device.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
    return os::environment(name).value_or("");
}

/// The path of the OpenCL platform.
fs::path platform_library() {
    fs::path library = file_beside_library(POLYGLAZE_PLATFORM_FILE);
    if (!fs::exists(library)) {
        throw cannot_read(library, "the OpenCL platform is not installed there");
    }
    return library;
}

/// Sets the environment so that the ICD loader sees only our platform, and our platform sees the
/// vendors that the loader would have seen.
void put_platform_in_front() {
    const std::string ours = platform_library().string();
    if (variable("POLYGLAZE_OPENCL_VENDORS").empty()) {
        const std::string loaders = variable("OCL_ICD_VENDORS");
        const bool is_of_use = !loaders.empty() && loaders != ours;
        os::set_environment("POLYGLAZE_OPENCL_VENDORS",
                            is_of_use ? loaders : "/etc/OpenCL/vendors");
    }
    os::set_environment("POLYGLAZE_OPENCL_LIBRARIES", variable("POLYGLAZE_OPENCL_LIBRARIES") + ':' +
                                                          variable("OCL_ICD_FILENAMES"));
    // ocl-icd reads the first variable. Khronos's loader expects a folder there, and needs the
    // second.
    os::set_environment("OCL_ICD_VENDORS", ours);
    os::set_environment("OCL_ICD_FILENAMES", ours);
}

/// Fails early with a reason. Through OpenCL, the program would learn only that there is no device.
void require_opencl_devices(const std::string& selection) {
    std::vector<Device> chosen = Device::select(selection);
    // The platform has no native device, so to it a word such as "cpu" means OpenCL's.
    if (chosen.front().info().api == "native" && selection.find("native") == std::string::npos) {
        chosen = Device::all();
    }
    if (std::ranges::none_of(chosen,
                             [](const Device& one) { return one.info().api == "opencl"; })) {
        throw usage_error("'{}' names no OpenCL device; see 'polyglaze devices'", selection);
    }
}

}  // namespace

void exec_on_platform(const ExecRequest& request) {
    if (request.device) {
        require_opencl_devices(*request.device);
        os::set_environment("POLYGLAZE_DEVICE", *request.device);
    } else if (const std::string selection = variable("POLYGLAZE_DEVICE"); !selection.empty()) {
        // The variable may be meant for the library, and so may name other APIs' devices.
        Device::select(selection);
    }
    if (request.policy) {
        os::set_environment("POLYGLAZE_OPENCL_POLICY", *request.policy);
    }
    if (request.trace_file) {
        const fs::path file = fs::absolute(*request.trace_file);
        if (const std::error_code denied = os::check_write_access(file.parent_path())) {
            throw cannot_write(file, denied.message());
        }
        os::set_environment("POLYGLAZE_TRACE", file.string());
    }
    put_platform_in_front();
    const std::error_code error = os::replace_process(request.program);
    throw CannotStart(fmt::format("cannot run '{}': {}", request.program.front(), error.message()),
                      error == std::errc::no_such_file_or_directory);
}

}  // namespace polyglaze::cli
