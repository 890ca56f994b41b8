#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

// The forms in which code reaches a driver. This is the only file of the layer that names
// languages.

namespace polyglaze::hal {

enum class CodeFormat : std::uint8_t {
    opencl_c,       ///< Text.
    glsl,           ///< Text, in the dialect that `CodeTarget` gives.
    llvm_ir,        ///< Text, for the instruction set that `CodeTarget` gives.
    ptx,            ///< Text, for the architecture that `CodeTarget` gives.
    spirv,          ///< A module for Vulkan 1.2, with the `Capabilities` of `CodeTarget`.
    spir,           ///< LLVM bitcode. Only users supply it.
    driver_binary,  ///< What `Program::binary` returned on the same kind of device.
};

/// The vector instructions of a CPU. Each x86-64 set includes those before it.
enum class InstructionSet : std::uint8_t {
    sse2,         ///< The baseline of x86-64.
    avx2,         ///< x86-64-v3: with FMA, F16C and BMI2.
    avx512,       ///< x86-64-v4: AVX-512 F, CD, BW, DQ and VL.
    avx512_vbmi,  ///< With VBMI, which permutes bytes.
    neon,         ///< The baseline of AArch64.
};

/// The 32-bit lanes of one register.
constexpr std::uint32_t vector_width_of(InstructionSet instructions) {
    switch (instructions) {
        case InstructionSet::avx2: return 8;
        case InstructionSet::avx512:
        case InstructionSet::avx512_vbmi: return 16;
        default: return 4;
    }
}

// In SPIR-V a draw is a compute shader with one invocation for each texel. These are the size of
// its work groups, and the words of its viewport, with which its push constants start.
inline constexpr std::uint32_t spirv_draw_width = 16;
inline constexpr std::uint32_t spirv_draw_height = 8;
inline constexpr std::uint32_t spirv_viewport_words = 4;

/// What a device's code may use, in a language that leaves these things optional.
struct Capabilities {
    // Arithmetic in these types.
    bool int8 = false;
    bool int16 = false;
    bool int64 = false;
    bool halves = false;

    // Loading and storing single elements of these sizes in buffers.
    bool storage8 = false;
    bool storage16 = false;

    // Atomic operations on buffers and on shared memory.
    bool int64_atomics = false;
    bool float_atomic_add = false;

    /// Whether code can forbid the optimizations of floats that assume there is no NaN or infinity.
    bool nan_preservation = false;

    static auto fields(auto& self) {
        return std::tie(self.int8, self.int16, self.int64, self.halves, self.storage8,
                        self.storage16, self.int64_atomics, self.float_atomic_add,
                        self.nan_preservation);
    }
};

/// The code that a device takes from our compiler. The format selects the back end, and the rest
/// is all that the back end needs to know of the language.
struct CodeTarget {
    CodeFormat format = CodeFormat::opencl_c;

    /// For GLSL, the number after `#version`. For PTX, the architecture, as in `sm_90`. For
    /// OpenCL C, that of the PTX that it may inline, or 0.
    int version = 0;

    bool es = false;                    ///< Whether it is the language's embedded profile.
    std::uint64_t uniform_vectors = 0;  ///< Room for uniforms, in units of four words.

    /// For LLVM IR: the instructions that the code may use. The CPU may have more.
    InstructionSet instructions = InstructionSet::sse2;

    /// For LLVM IR: identifies the model of CPU that the code is tuned for, in cache keys.
    std::string cpu_model = {};

    /// Room for all arguments of a kernel. For SPIR-V, room for push constants.
    std::uint64_t argument_bytes = 1024;

    Capabilities capabilities = {};

    // For OpenCL C.
    bool has_exact_division = true;  ///< Whether quotients of floats are correctly rounded.
    bool has_device_fence = true;    ///< Whether a fence can cover more than the work group.
    int fence_version = 0;  ///< The version that such a fence needs, such as 200. 0 for any.

    static auto fields(auto& self) {
        return std::tie(self.format, self.version, self.es, self.uniform_vectors, self.instructions,
                        self.cpu_model, self.argument_bytes, self.has_exact_division,
                        self.has_device_fence, self.fence_version, self.capabilities);
    }
};

/// Tells the format of a binary that a user supplies. SPIR must be recognized, because drivers that
/// do not expect it have been known to abort.
inline CodeFormat format_of_binary(std::string_view binary) {
    return binary.starts_with("BC\xC0\xDE") ? CodeFormat::spir : CodeFormat::driver_binary;
}

}  // namespace polyglaze::hal
