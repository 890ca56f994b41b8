#pragma once

#include "compute/kernel.hpp"

namespace polyglaze::compute {

struct NativeSource {
    enum class Language { opencl_c, opencl_binary, glsl, ptx };

    Language language = Language::opencl_c;
    std::string bytes;
    std::string entry_point;
    std::string options;

    static bool is_for_opencl(Language language) {
        return language == Language::opencl_c || language == Language::opencl_binary;
    }
};

/// Makes a kernel whose source goes unchanged to its own API's driver, when a device first needs
/// it.
KernelPtr load_native_kernel(runtime::Cache& cache, NativeSource source, std::string name);

}  // namespace polyglaze::compute
