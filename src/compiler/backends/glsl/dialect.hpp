#pragma once

#include "hal/code_format.hpp"

namespace polyglaze::compiler {

/// A version of GLSL or GLSL ES, and what it offers.
struct GlslDialect : hal::CodeTarget {
    bool is_at_least(int desktop, int embedded) const {
        return version >= (es ? embedded : desktop);
    }

    /// Without them, `int` stands for every integer, and the hardware may hold it in a float.
    bool has_bit_operations() const { return is_at_least(330, 300); }

    bool has_buffers() const { return is_at_least(430, 310); }
    bool has_doubles() const { return !es && version >= 400; }
    bool has_longs() const { return has_doubles() && capabilities.int64; }
    bool has_precise() const { return is_at_least(400, 320); }
    bool has_texture_size() const { return is_at_least(130, 300); }

    /// Whether it is GLSL ES 1.00, the language of OpenGL ES 2. That guarantees only `for` loops
    /// with constant bounds, and only constants and the counters of such loops as indices.
    bool is_es2() const { return es && version == 100; }
};

}  // namespace polyglaze::compiler
