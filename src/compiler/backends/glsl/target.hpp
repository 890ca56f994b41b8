#pragma once

#include <cstdint>
#include <tuple>

#include "compiler/shader_stage.hpp"

namespace polyglaze::compiler {

/// A dialect of GLSL.
struct GlslTarget {
    int version = 430;  ///< As `#version` has it.
    bool es = false;
    ShaderStage stage = ShaderStage::compute;
    std::uint64_t uniform_vectors = 256;

    bool since(int desktop, int embedded) const { return version >= (es ? embedded : desktop); }

    /// Without them `int` stands for every integer, and the hardware may hold it in a float.
    bool has_bits() const { return since(330, 300); }
    bool has_buffers() const { return since(430, 310); }
    bool has_doubles() const { return !es && version >= 400; }
    bool has_precise() const { return since(400, 320); }
    bool has_texture_size() const { return since(130, 300); }

    /// GLSL ES 1.00 promises only `for` loops with constant bounds, and only their counters as
    /// indices.
    bool is_minimal() const { return es && version == 100; }

    static auto fields(auto& self) {
        return std::tie(self.version, self.es, self.stage, self.uniform_vectors);
    }
};

}  // namespace polyglaze::compiler
