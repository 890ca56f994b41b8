#pragma once

#include "compiler/lower/blocks.hpp"

namespace polyglaze::compiler {

/// Lowers a user's 2D images and samplers. A texture is a buffer of tight rows with one level.
/// Outside it a load gives zeros, and a store does nothing.
class Textures {
public:
    Textures(Context& context, Bindings& bindings) : context_(context), bindings_(bindings) {}

    static bool handles(spv::Op op);

    /// For any instruction that it handles. Returns the result.
    Numbers lower(const spirv::Instruction& instruction);

    /// For an OpImageTexelPointer.
    AtomicPlace atomic_place(const spirv::Instruction& pointer);

private:
    struct Texture {
        std::uint32_t resource = 0;
        TexelFormat format;
        Sampler sampler;
        Number width;
        Number height;

        Number contains(Number x, Number y) const {
            return x.is_below_unsigned(width) & y.is_below_unsigned(height);
        }
    };

    /// The four texels around a point.
    struct Footprint {
        Numbers corner;
        Numbers fraction;
    };

    Numbers numbers(spirv::Id value) const;
    std::uint32_t resource_behind(spirv::Id handle, bool wants_sampler);
    Texture texture_of(spirv::Id handle);
    Numbers offsets_in(const spirv::Instruction& instruction, std::size_t mask_operand) const;
    Numbers position_in(const spirv::Instruction& instruction, const Texture& texture) const;

    Numbers load(const Texture& texture, Number x, Number y);
    Numbers load_wrapped(const Texture& texture, Number x, Number y);
    void store(const Texture& texture, const Numbers& position, const Numbers& components);
    Numbers sample(const spirv::Instruction& instruction, const Texture& texture);
    Numbers gather(const spirv::Instruction& instruction, const Texture& texture);
    static Footprint footprint_of(const Numbers& position);

    Context& context_;
    Bindings& bindings_;
};

}  // namespace polyglaze::compiler
