#pragma once

#include "base/digest.hpp"
#include "compiler/frontend/filter/uniforms.hpp"
#include "compiler/frontend/spirv/words.hpp"
#include "compiler/ir/program.hpp"

// A stage's code. It is lowered once, when its filter is compiled, and is cached with the filter.
// Each pass that computes the stage inlines it (stage_call.hpp).

namespace polyglaze::compiler {

struct StageCode {
    /// Packs a program whose arrays are as `unpack_program` describes.
    static StageCode of(ir::Program program);

    /// The program computes one pixel. Its arrays are all that it shares with the outside:
    /// - `invocation_id`: the pixel's x and y;
    /// - each `texture`: the input whose index is its slot;
    /// - each `uniform`: the words from its slot on, among the filter's `UniformWords`;
    /// - the `buffer`: takes the result, in one store of four floats.
    ir::Program unpack_program() const;

    /// As bytes, a program is quick to take from the cache, and can be copied and freed without
    /// recursion however deeply its statements are nested.
    std::string packed_program;

    /// Of the program without its names, so equal code has equal digests.
    base::Digest digest{};

    std::uint32_t nesting = 0;  ///< How deeply the program's statements are nested.
    spirv::Words spirv;         ///< What the program was lowered from. It is kept only to be shown.

    static auto fields(auto& self) {
        return std::tie(self.packed_program, self.digest, self.nesting, self.spirv);
    }
};

/// Lowers what `Wrapper::compile_stage` gives. Raises `unsupported` or `limit_exceeded` for code
/// that no device could run.
StageCode lower_stage(const spirv::Words& shader, const UniformLayout& uniforms);

}  // namespace polyglaze::compiler
