#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/digest.hpp"
#include "compiler/frontend/spirv/words.hpp"
#include "compiler/passes/unroll.hpp"
#include "compiler/shader_stage.hpp"

namespace polyglaze::compiler {

/// A compiled shader, to be linked into others.
struct Part {
    spirv::Words module;
    base::Digest digest{};  ///< Of the module.

    static auto fields(auto& self) { return std::tie(self.module, self.digest); }
};

/// A GLSL shader, the shell, with the parts that it calls.
///
/// GLSL cannot declare a function without defining it, so both sides define stubs, which linking
/// replaces. For a part with the prefix P:
/// - the shell's `void P_main()` becomes the part's `main`, with its globals set afresh;
/// - the part's `pgz_import_F` becomes the shell's `P_F`;
/// - the part's uniform U is renamed to `linked_uniform(P, U)`.
/// Nothing else is shared, so names cannot clash and one part can be linked in several times.
struct Shader {
    struct Instance {
        std::string prefix;
        std::shared_ptr<const Part> part;
    };

    std::string shell;
    std::vector<Instance> instances;
    ShaderStage stage = ShaderStage::compute;

    /// If so, the invocations along the first axis become the lanes of vectors. Those along the
    /// second are always merged into one.
    bool is_vector = false;

    std::vector<ir::LikelyValues> reaches;  ///< Loops over taps are unrolled for each of these.

    /// Bytes that differ between any two different shaders.
    std::string identity() const;
};

inline constexpr std::string_view import_prefix = "pgz_import_";

std::string linked_uniform(std::string_view prefix, std::string_view name);

/// One module with one function.
spirv::Words link(const Shader& shader);

}  // namespace polyglaze::compiler
