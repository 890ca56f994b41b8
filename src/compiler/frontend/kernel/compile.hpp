#pragma once

#include <functional>

#include "compiler/frontend/kernel/signature.hpp"
#include "compiler/frontend/spirv/words.hpp"

// The front end for users' compute kernels: from GLSL or SPIR-V to a checked module and its
// signature.

namespace polyglaze::compiler {

/// A user's compute shader, checked and ready to be lowered for any variant.
struct KernelModule {
    spirv::Words binary;
    Signature signature;

    static auto fields(auto& self) { return std::tie(self.binary, self.signature); }
};

struct KernelSource {
    std::string bytes;
    bool is_spirv = false;
    std::string entry_point;  ///< May be empty if the module has just one.

    /// The bits of specialization constants, by id.
    std::vector<std::pair<std::uint32_t, spirv::Words>> constants;
};

/// Raises `invalid_filter` for a wrong source or module, and `unsupported` for a valid one that no
/// device could run. Messages start with `name`.
KernelModule compile_kernel(const KernelSource& source, std::string_view name);

/// The text without a byte order mark and with plain line feeds, which any compiler takes.
std::string plain_source(std::string_view text, std::string_view name);

}  // namespace polyglaze::compiler
