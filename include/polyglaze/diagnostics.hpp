#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "polyglaze/export.hpp"
#include "polyglaze/image.hpp"

// The library's version, its program cache, generated code and traces. Any thread may call these
// functions.

namespace polyglaze {

/// Such as "0.1.0".
POLYGLAZE_API std::string_view version() noexcept;

struct CacheInfo {
    std::filesystem::path directory;  ///< Empty if the environment gives no location for it.
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
    std::uint64_t limit = 0;  ///< In bytes.
};

/// The state of the program cache on disk.
POLYGLAZE_API CacheInfo cache_info();

/// Empties the program cache, in memory and on disk, including the stored probe results and device
/// speeds. Other files in the cache's folder are left alone.
POLYGLAZE_API void clear_cache();

/// The generated code of every pass (kernel) that renders `image`, for people to read. It needs no
/// device. The targets are "cuda", "cuda-minimal", "vulkan", "vulkan-minimal", "opencl" (for a
/// GPU), "opencl-cpu", "native" (with AVX-512), "native-avx2", "native-sse2", "native-neon", "ir",
/// "spirv", "gl-compute", "gles-compute", "gl-fragment", "gl2-fragment", "gles3-fragment" and
/// "gles2-fragment". "spirv" gives each stage's SPIR-V, before the stages of a pass are joined.
POLYGLAZE_API std::string generated_code(const Image& image, std::string_view target);

/// Starts to record builds, copies and kernels, in the whole process.
POLYGLAZE_API void start_trace();

/// Stops recording, waits for the recorded work, and writes it as Chrome trace JSON.
POLYGLAZE_API void finish_trace(const std::filesystem::path& file);

}  // namespace polyglaze
