#include "base/surroundings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"

namespace polyglaze::base {
namespace {

constexpr std::array variable_prefixes{"POLYGLAZE_OPENCL",
                                       "OCL_",
                                       "POCL_",
                                       "RUSTICL_",
                                       "CUDA_",
                                       "NVIDIA_",
                                       "__NV",
                                       "__EGL",
                                       "EGL_",
                                       "MESA_",
                                       "LIBGL_",
                                       "DRI_",
                                       "ROCR_",
                                       "GALLIUM_",
                                       "LD_",
                                       "DISPLAY=",
                                       "WAYLAND_DISPLAY="};

constexpr std::array places{"/etc/ld.so.cache", "/etc/OpenCL/vendors", "/dev/dri",
                            "/dev/nvidiactl"};

/// The same for all that is no file or folder.
std::int64_t time_of_change(const std::filesystem::path& place) {
    std::error_code absent;
    return std::filesystem::last_write_time(place, absent).time_since_epoch().count();
}

}  // namespace

std::string describe_surroundings() {
    std::string text;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> text;
    const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
    append_line(text, " {}", today.time_since_epoch().count());
    for (const char* place : places) {
        append_line(text, "{}", time_of_change(place));
    }
    for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string_view variable = *entry;
        // A driver's cache changes with every run, and has no say in which devices there are.
        const std::string_view name = variable.substr(0, variable.find('='));
        if (name.find("CACHE") == std::string_view::npos &&
            std::ranges::any_of(variable_prefixes,
                                [&](const char* prefix) { return variable.starts_with(prefix); })) {
            append_line(text, "{} {}", variable,
                        time_of_change(variable.substr(variable.find('=') + 1)));
        }
    }
    return text;
}

}  // namespace polyglaze::base
