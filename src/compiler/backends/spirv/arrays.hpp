#pragma once

#include <map>

#include "compiler/backends/kernel_code.hpp"
#include "compiler/backends/spirv/builder.hpp"
#include "compiler/backends/writing.hpp"
#include "hal/code_format.hpp"

namespace polyglaze::compiler {

/// How an array of the program is declared in the module.
struct SpirvArray {
    spv::StorageClass storage = spv::StorageClassFunction;

    /// The declared type of a scalar. It is `i32` for a buffer of narrow scalars that the device
    /// cannot access singly, and for the arrays that hold uniforms.
    ir::Scalar scalar = ir::Scalar::i32;

    /// The variables, by the number of scalars in one of their elements. A buffer is declared once
    /// for each length of run, so that every run is one access. Other arrays have one variable.
    std::map<std::size_t, spirv::Id> variables;

    /// The index of the array's first scalar, since uniforms share their variable.
    std::uint64_t offset = 0;

    spirv::Id image_type = 0;  ///< For a texture or a target.

    /// Whether a variable is a block, whose only member is the array.
    bool is_in_block() const {
        return storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform ||
               storage == spv::StorageClassPushConstant;
    }
};

/// Declares a program's arrays, and so decides its interface to the driver:
///
/// - Argument N has binding N of descriptor set 0. A buffer is a storage buffer, and a texture is a
///   sampled image. The targets of a draw are storage images, with the bindings after those.
/// - The push constants of a draw start with the four words of its viewport.
/// - The block of values follows in the push constants if it fits, and else is a uniform buffer.
class SpirvArrays {
public:
    SpirvArrays(SpirvBuilder& builder, const ir::Program& program, const Usage& usage,
                const hal::CodeTarget& target);

    const KernelInterface& kernel_interface() const { return kernel_interface_; }
    const SpirvArray& at(std::uint32_t index) const { return arrays_.at(index); }
    const SpirvArray& push_constants() const { return push_constants_; }

private:
    void declare(std::uint32_t index, const Usage::ArrayUse& use);
    SpirvArray declare_plain(const ir::Array& array, spv::StorageClass storage,
                             std::size_t scalars_per_element);
    SpirvArray declare_constant(const ir::Array& array);
    SpirvArray declare_buffer(const ir::Array& array, const Usage::ArrayUse& use);
    SpirvArray declare_image(bool is_written);
    SpirvArray declare_table();
    SpirvArray declare_values();
    void declare_uniforms(const Usage& usage);
    ir::Scalar stored_type_for(ir::Scalar scalar);
    void bind_next(const SpirvArray& array);

    SpirvBuilder& builder_;
    const ir::Program& program_;
    const hal::CodeTarget& target_;
    KernelInterface kernel_interface_;
    std::map<std::uint32_t, SpirvArray> arrays_;
    SpirvArray push_constants_{.storage = spv::StorageClassPushConstant};
    std::uint32_t next_binding_ = 0;
};

}  // namespace polyglaze::compiler
