#pragma once

#include <map>
#include <string>

#include "compiler/dsl/math.hpp"
#include "compiler/dsl/statements.hpp"
#include "image/codegen/pass_kernel.hpp"

// What all the code that builds a pass shares: the IR builder, and access to the launch's
// arguments.

namespace polyglaze::image::codegen {

using ir::Number;
using ir::Numbers;
using ir::Vec2;

/// Four floats: red, green, blue and alpha.
using Color = Numbers;
inline constexpr std::size_t alpha_channel = 3;

/// A rectangle whose edges are known when the kernel runs. `end` is just outside it.
struct KernelRect {
    Vec2 first;
    Vec2 end;

    /// The nearest pixel inside the rectangle.
    Vec2 clamped(const Vec2& pixel) const { return clamp(pixel, first, {end.x - 1, end.y - 1}); }
};

/// Names are only for people who read the printed IR.
class PassBuilder {
public:
    PassBuilder() = default;
    PassBuilder(const PassBuilder&) = delete;
    PassBuilder& operator=(const PassBuilder&) = delete;

    ir::Builder& ir_builder() { return builder_; }

    Number integer(std::int64_t number) { return ir::integer(builder_, number); }
    Number boolean(bool truth) {
        return {builder_, builder_.constant(ir::Scalar::boolean, truth ? 1 : 0)};
    }
    Number real(double number) { return ir::real(builder_, number); }

    /// The array of a uniform, which is declared when it is first used.
    ir::ArrayRef uniform(const UniformSlot& slot, ir::Scalar type, std::string_view name);

    // These load all of a uniform's components. Loads that stay unused are removed later.
    Numbers integers(const UniformSlot& slot, std::string_view name);
    Numbers floats(const UniformSlot& slot, std::string_view name);
    Vec2 integer_pair(const UniformSlot& slot, std::string_view name);
    KernelRect rect(const UniformSlot& slot, std::string_view name);

    /// The array of an image's buffer, which is declared when it is first used.
    ir::ArrayRef image_buffer(const ir::Array& array) {
        return image_buffers_.try_emplace(array.slot, builder_, array).first->second;
    }

    /// Declares a buffer, a texture or a draw target.
    ir::ArrayRef bound_array(ir::Space space, std::uint32_t slot, ir::Scalar type,
                             std::string name);

    ir::ArrayRef local_array(ir::Scalar type, std::int64_t length, std::string name);
    /// A local array that all pixels of an invocation's run have in common.
    ir::ArrayRef array_of_run(ir::Scalar type, std::int64_t length, std::string name);
    ir::ArrayRef shared_array(ir::Scalar type, std::int64_t length, std::string name);

    /// Declares a shared array whose length is an argument, for a CPU.
    ir::ArrayRef dynamic_array(ir::Scalar type, const UniformSlot& length, std::string name);

    /// This work group's part of an area that is cut into parts of one size, from its top left.
    KernelRect part_of_group(const UniformSlot& area, const UniformSlot& part_size);

    Number group_id(int axis) { return group_id_[axis]; }
    Number invocation_id(int axis) { return invocation_id_[axis]; }

private:
    Numbers components(const UniformSlot& slot, ir::Scalar type, std::string_view name);

    ir::Builder builder_;
    ir::ArrayRef group_id_{builder_, {ir::Space::group_id, "group_id", ir::Scalar::i32, 3}};
    ir::ArrayRef invocation_id_{builder_,
                                {ir::Space::invocation_id, "invocation_id", ir::Scalar::i32, 3}};
    std::map<std::uint32_t, ir::ArrayRef> uniforms_;       // By offset.
    std::map<std::uint32_t, ir::ArrayRef> image_buffers_;  // By slot.
};

/// The color that an image's stored channels make. Grey fills red, green and blue, and a missing
/// alpha is 1.
Color color_of(const Numbers& channels, const PassKernel::Image& image);

/// The channels of a color that an image stores, in the order in which it stores them.
Numbers channels_of(const Color& color, const PassKernel::Image& image);

}  // namespace polyglaze::image::codegen
