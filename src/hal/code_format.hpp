#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

// The forms in which code reaches a driver. This is the only file of the layer that names
// languages.

namespace polyglaze::hal {

enum class CodeFormat : std::uint8_t {
    opencl_c,       ///< Text.
    glsl,           ///< Text, in the dialect that `CodeTarget` gives.
    spir,           ///< LLVM bitcode. Only users supply it.
    driver_binary,  ///< What `Program::binary` returned on the same kind of device.
};

/// The code that a device takes from our compiler. The format selects the back end, and the rest
/// is all that the back end needs to know of the language.
struct CodeTarget {
    CodeFormat format = CodeFormat::opencl_c;
    int version = 0;                    ///< For GLSL, the number after `#version`.
    bool es = false;                    ///< Whether it is the language's embedded profile.
    std::uint64_t uniform_vectors = 0;  ///< Room for uniforms, in units of four words.

    /// Whether `exp2` and `log2` are instructions. If not, the back end supplies polynomials.
    bool hardware_exponentials = true;

    static auto fields(auto& self) {
        return std::tie(self.format, self.version, self.es, self.uniform_vectors,
                        self.hardware_exponentials);
    }
};

/// Tells the format of a binary that a user supplies. SPIR must be recognized, because drivers that
/// do not expect it have been known to abort.
inline CodeFormat format_of_binary(std::string_view binary) {
    return binary.starts_with("BC\xC0\xDE") ? CodeFormat::spir : CodeFormat::driver_binary;
}

}  // namespace polyglaze::hal
