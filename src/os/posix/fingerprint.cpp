#include "os/fingerprint.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"
#include "os/shared_library.hpp"

namespace polyglaze::os {
namespace {

constexpr auto prefixes_of_drivers = std::to_array<std::string_view>(
    {"POCL_",  "RUSTICL_", "CUDA_",    "NVIDIA_", "__NV",  "__GL", "__EGL", "EGL_", "MESA_",
     "LIBGL_", "DRI_",     "GALLIUM_", "LP_",     "ROCR_", "HSA_", "HIP_",  "AMD_", "GPU_",
     "INTEL_", "IGC_",     "NEO",      "ZE_",     "LD_",   "VK_",  "RADV_", "ANV_", "LVP_"});

constexpr auto prefixes_of_searches =
    std::to_array<std::string_view>({"POLYGLAZE_OPENCL", "POLYGLAZE_PROBE", "OCL_",
                                     "DISPLAY=", "WAYLAND_DISPLAY=", "XDG_CONFIG_", "XDG_DATA_"});

std::vector<std::string> variables_with(std::span<const std::string_view> prefixes) {
    std::vector<std::string> found;
    for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string_view variable = *entry;
        const auto is_prefix = [&](std::string_view prefix) {
            return variable.starts_with(prefix);
        };
        // A driver's cache folder changes with every run, and does not affect which devices there
        // are.
        const std::string_view name = variable.substr(0, variable.find('='));
        if (name.find("CACHE") == std::string_view::npos &&
            std::ranges::any_of(prefixes, is_prefix)) {
            found.emplace_back(variable);
        }
    }
    std::ranges::sort(found);
    return found;
}

}  // namespace

std::string file_stamp(const std::filesystem::path& file) {
    std::error_code absent;
    return fmt::format("{} {}", std::filesystem::file_size(file, absent),
                       std::filesystem::last_write_time(file, absent).time_since_epoch().count());
}

std::string driver_settings_fingerprint() {
    std::string text = fmt::to_string(fmt::join(variables_with(prefixes_of_drivers), "\n"));
    for (const auto resource :
         {RLIMIT_AS, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_FSIZE}) {
        rlimit limit{};
        getrlimit(resource, &limit);
        base::append_line(text, " {}", limit.rlim_cur);
    }
    return text;
}

std::string environment_fingerprint() {
    std::string text;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> text;
    const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
    base::append_line(text, " {}", today.time_since_epoch().count());
    for (const char* path : {library_index_file(), "/etc/OpenCL/vendors", "/etc/vulkan/icd.d",
                             "/usr/share/vulkan/icd.d", "/dev/dri", "/dev/nvidiactl"}) {
        base::append_line(text, "{}", file_stamp(path));
    }
    for (const auto& variables :
         {variables_with(prefixes_of_drivers), variables_with(prefixes_of_searches)}) {
        for (const std::string& variable : variables) {
            base::append_line(text, "{} {}", variable,
                              file_stamp(variable.substr(variable.find('=') + 1)));
        }
    }
    return text;
}

}  // namespace polyglaze::os
