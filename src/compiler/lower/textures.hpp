#pragma once

#include "compiler/lower/interface_blocks.hpp"

namespace polyglaze::compiler {

/// Lowers the 2D images and samplers of a user's kernel. A texture is a buffer of tightly packed
/// rows, with no mipmaps. Outside the texture a load gives zeros, and a store does nothing.
class Textures {
public:
    Textures(Context& context, Bindings& bindings) : context_(context), bindings_(bindings) {}

    static bool handles(spv::Op op);

    /// Lowers an instruction for which `handles` is true, and returns its result.
    Numbers lower(const spirv::Instruction& instruction);

    /// The address that an OpImageTexelPointer gives.
    AtomicAddress atomic_address(const spirv::Instruction& pointer);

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

    Numbers numbers(spirv::Id value) const;
    std::uint32_t resource_behind(spirv::Id handle, bool wants_sampler);
    Texture texture_of(spirv::Id handle);
    Numbers offsets_in(const spirv::Instruction& instruction, std::size_t mask_operand) const;
    ir::Vec2 position_in(const spirv::Instruction& instruction, const Texture& texture) const;

    Numbers load(const Texture& texture, Number x, Number y);
    Numbers load_wrapped(const Texture& texture, Number x, Number y);
    void store(const Texture& texture, const Numbers& position, const Numbers& components);
    Numbers sample(const spirv::Instruction& instruction, const Texture& texture);
    Numbers gather(const spirv::Instruction& instruction, const Texture& texture);

    Context& context_;
    Bindings& bindings_;
};

}  // namespace polyglaze::compiler
