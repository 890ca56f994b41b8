#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "polyglaze/export.hpp"
#include "polyglaze/image.hpp"

// Looking inside the library. Any thread may call these functions.

namespace polyglaze {

/// Such as "0.1.0".
POLYGLAZE_API std::string_view version() noexcept;

struct CacheInfo {
    std::filesystem::path directory;  ///< Empty if the environment names no place for it.
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
    std::uint64_t limit = 0;  ///< In bytes.
};

/// The state of the program cache on disk.
POLYGLAZE_API CacheInfo cache_info();

/// Empties the program cache, in memory and on disk, with what it knows of drivers and their
/// speeds. Other files in its folder are left alone.
POLYGLAZE_API void clear_cache();

/// The code of every pass that rendering `image` takes, for people to read. It needs no device.
/// The targets are "opencl" (for a GPU), "opencl-cpu", "spirv", "gl-compute", "gles-compute",
/// "gl-fragment", "gl2-fragment", "gles3-fragment" and "gles2-fragment".
POLYGLAZE_API std::string generated_code(const Image& image, std::string_view target);

/// Starts to record builds, copies and kernels, in the whole process.
POLYGLAZE_API void start_trace();

/// Stops recording, waits for the recorded work, and writes it as Chrome trace JSON.
POLYGLAZE_API void finish_trace(const std::filesystem::path& file);

}  // namespace polyglaze
