#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "commands.hpp"
#include "errors.hpp"
#include "polyglaze/device.hpp"
#include "polyglaze/diagnostics.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): the environment is that of the program which replaces us.

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value ? value : "";
}

void set_variable(const char* name, const std::string& value) {
    if (setenv(name, value.c_str(), 1) != 0) {
        throw std::bad_alloc();
    }
}

/// It stands beside libpolyglaze, which is where the text of the version is.
fs::path platform_library() {
    Dl_info ours{.dli_fname = ""};
    dladdr(version().data(), &ours);
    fs::path library = fs::canonical(ours.dli_fname).replace_filename(POLYGLAZE_PLATFORM_FILE);
    if (!fs::exists(library)) {
        throw cannot_read(library, "the OpenCL platform is not installed there");
    }
    return library;
}

/// The loader is to see ours alone, and ours is to see what the loader would have.
void put_platform_in_front() {
    const std::string ours = platform_library().string();
    if (variable("POLYGLAZE_OPENCL_VENDORS").empty()) {
        const std::string loaders = variable("OCL_ICD_VENDORS");
        const bool is_of_use = !loaders.empty() && loaders != ours;
        set_variable("POLYGLAZE_OPENCL_VENDORS", is_of_use ? loaders : "/etc/OpenCL/vendors");
    }
    set_variable("POLYGLAZE_OPENCL_LIBRARIES",
                 variable("POLYGLAZE_OPENCL_LIBRARIES") + ':' + variable("OCL_ICD_FILENAMES"));
    // The first is for ocl-icd. Khronos's loader takes it for a folder, and needs the second.
    set_variable("OCL_ICD_VENDORS", ours);
    set_variable("OCL_ICD_FILENAMES", ours);
}

/// OpenCL could tell the program only that there is no device, and not why.
void require_opencl_devices(const std::string& selection) {
    const std::vector<Device> chosen = Device::select(selection);
    if (std::ranges::none_of(chosen,
                             [](const Device& one) { return one.info().api == "opencl"; })) {
        throw wrong_call("'{}' names no OpenCL device; see 'polyglaze devices'", selection);
    }
}

}  // namespace

void exec_on_platform(ExecRequest request) {
    if (request.device) {
        require_opencl_devices(*request.device);
        set_variable("POLYGLAZE_DEVICE", *request.device);
    }
    if (request.policy) {
        set_variable("POLYGLAZE_OPENCL_POLICY", *request.policy);
    }
    if (request.trace_file) {
        const fs::path file = fs::absolute(*request.trace_file);
        if (access(file.parent_path().c_str(), W_OK) != 0) {
            throw cannot_write(file, system_reason());
        }
        set_variable("POLYGLAZE_TRACE", file.string());
    }
    put_platform_in_front();
    std::vector<char*> words;
    words.reserve(request.program.size() + 1);
    for (std::string& word : request.program) {
        words.push_back(word.data());
    }
    words.push_back(nullptr);
    execvp(words.front(), words.data());
    const bool is_absent = errno == ENOENT;
    throw CannotStart(fmt::format("cannot run '{}': {}", words.front(), system_reason()),
                      is_absent);
}

}  // namespace polyglaze::cli

// NOLINTEND(concurrency-mt-unsafe)
