#include "compiler/backends/spirv/arrays.hpp"

#include <set>

#include "compiler/passes/loop_probe.hpp"

namespace polyglaze::compiler {

using ir::Scalar;
using ir::Space;

SpirvArrays::SpirvArrays(SpirvBuilder& builder, const ir::Program& program, const Usage& usage,
                         const hal::CodeTarget& target)
    : builder_(builder), program_(program), target_(target) {
    kernel_interface_.group_size = program.group_size;
    for (const auto& [index, use] : usage.arrays) {
        declare(index, use);
    }
    declare_uniforms(usage);
    for (const auto& [index, use] : usage.arrays) {
        if (program.arrays[index].space == Space::target) {
            kernel_interface_.targets.push_back({program.arrays[index].slot, true});
            arrays_[index] = declare_image(true);
        }
    }
}

void SpirvArrays::declare(std::uint32_t index, const Usage::ArrayUse& use) {
    const ir::Array& array = program_.arrays[index];
    switch (array.space) {
        case Space::local:
            arrays_[index] = declare_plain(array, spv::StorageClassFunction, 1);
            break;
        case Space::shared:
            arrays_[index] =
                declare_plain(array, spv::StorageClassWorkgroup, use.scalars_per_element());
            break;
        case Space::constant: arrays_[index] = declare_constant(array); break;
        case Space::buffer:
            kernel_interface_.memory.push_back({array.slot, use.written});
            arrays_[index] = declare_buffer(array, use);
            break;
        case Space::texture:
            kernel_interface_.memory.push_back({array.slot, false, true});
            arrays_[index] = declare_image(false);
            break;
        default: break;
    }
}

void SpirvArrays::bind_next(const SpirvArray& array) {
    for (const auto& [run, variable] : array.variables) {
        builder_.decorate(variable, spv::DecorationDescriptorSet, {0});
        builder_.decorate(variable, spv::DecorationBinding, {next_binding_});
    }
    ++next_binding_;
}

SpirvArray SpirvArrays::declare_plain(const ir::Array& array, spv::StorageClass storage,
                                      std::size_t scalars_per_element) {
    const spirv::Id type =
        builder_.array_type(builder_.type(array.type, scalars_per_element),
                            (array.length + scalars_per_element - 1) / scalars_per_element);
    return {storage, array.type, {{scalars_per_element, builder_.variable(storage, type)}}};
}

SpirvArray SpirvArrays::declare_constant(const ir::Array& array) {
    spirv::Words elements;
    for (const ir::Bits bits : array.contents) {
        elements.push_back(builder_.constant(array.type, bits).id);
    }
    const spirv::Id type = builder_.array_type(builder_.type(array.type), array.length);
    const spirv::Id variable = builder_.variable(spv::StorageClassPrivate, type,
                                                 builder_.constant_composite(type, elements));
    builder_.decorate(variable, spv::DecorationNonWritable);
    return {spv::StorageClassPrivate, array.type, {{1, variable}}};
}

/// The type to declare a buffer of such scalars with. It requires the capability for that.
Scalar SpirvArrays::stored_type_for(Scalar scalar) {
    if (!ir::narrow_types.contains(scalar)) {
        return scalar;
    }
    const bool is_byte = scalar == Scalar::i8;
    if (!(is_byte ? target_.capabilities.storage8 : target_.capabilities.storage16)) {
        return Scalar::i32;
    }
    builder_.require(is_byte ? spv::CapabilityStorageBuffer8BitAccess
                             : spv::CapabilityStorageBuffer16BitAccess);
    return scalar;
}

SpirvArray SpirvArrays::declare_buffer(const ir::Array& array, const Usage::ArrayUse& use) {
    SpirvArray buffer{spv::StorageClassStorageBuffer, stored_type_for(array.type)};
    const std::set<std::size_t> runs =
        buffer.scalar == array.type ? use.run_lengths : std::set<std::size_t>{1};
    const bool is_aliased = array.sharing != ir::Sharing::none || (use.written && runs.size() > 1);
    for (const std::size_t run : runs) {
        const spirv::Id variable =
            builder_.variable(buffer.storage, builder_.block_type(buffer.scalar, run, 0));
        buffer.variables[run] = variable;
        builder_.decorate(variable, is_aliased ? spv::DecorationAliased : spv::DecorationRestrict);
        if (!use.written) {
            builder_.decorate(variable, spv::DecorationNonWritable);
        }
        if (array.sharing == ir::Sharing::coherent) {
            builder_.decorate(variable, spv::DecorationCoherent);
            builder_.decorate(variable, spv::DecorationVolatile);
        }
    }
    bind_next(buffer);
    return buffer;
}

SpirvArray SpirvArrays::declare_image(bool is_written) {
    constexpr std::uint32_t sampled = 1;
    constexpr std::uint32_t storage = 2;
    SpirvArray image{spv::StorageClassUniformConstant, Scalar::f32};
    // The zeros say that it has no depth, no layers and no samples.
    image.image_type =
        builder_.type(spv::OpTypeImage, {builder_.type(Scalar::f32), spv::Dim2D, 0, 0, 0,
                                         is_written ? storage : sampled, spv::ImageFormatUnknown});
    const spirv::Id variable = builder_.variable(image.storage, image.image_type);
    image.variables[4] = variable;
    if (is_written) {
        builder_.require(spv::CapabilityStorageImageWriteWithoutFormat);
        builder_.decorate(variable, spv::DecorationNonReadable);
    }
    bind_next(image);
    return image;
}

void SpirvArrays::declare_uniforms(const Usage& usage) {
    using enum KernelInterface::Block;
    std::map<std::uint32_t, KernelInterface::Uniform> placed;
    for (const auto& [index, use] : usage.arrays) {
        const ir::Array& array = program_.arrays[index];
        if (array.space != Space::uniform) {
            continue;
        }
        // The loop probe's word must go by value.
        const bool fits =
            array.slot == ir::loop_probe_slot ||
            kernel_interface_.blocks[values].size() + array.length <= max_words_by_value;
        placed[index] =
            kernel_interface_.add_uniform(array, fits && !use.indexed_at_run_time ? values : table);
    }
    const SpirvArray table_array = declare_table();
    const SpirvArray values_array = declare_values();
    for (const auto& [index, uniform] : placed) {
        arrays_[index] = uniform.block == table ? table_array : values_array;
        arrays_[index].offset += uniform.offset;
    }
}

SpirvArray SpirvArrays::declare_table() {
    if (kernel_interface_.blocks[KernelInterface::table].empty()) {
        return {};
    }
    return declare_buffer({.space = Space::buffer, .type = Scalar::i32},
                          {.read = true, .run_lengths = {1}});
}

/// Declares the push constants too.
SpirvArray SpirvArrays::declare_values() {
    std::vector<std::uint32_t>& words = kernel_interface_.blocks[KernelInterface::values];
    const std::uint64_t reserved = ir::draws(program_) ? hal::spirv_viewport_words : 0;
    const bool are_pushed =
        (reserved + words.size()) * sizeof(std::uint32_t) <= target_.argument_bytes;
    if (const std::uint64_t pushed = reserved + (are_pushed ? words.size() : 0); pushed > 0) {
        push_constants_.variables[1] =
            builder_.variable(push_constants_.storage, builder_.block_type(Scalar::i32, 1, pushed));
    }
    if (are_pushed) {
        // They are an argument like any other, and so take up the number of a binding.
        next_binding_ += words.empty() ? 0 : 1;
        SpirvArray values = push_constants_;
        values.offset = reserved;
        return values;
    }
    // The elements of an array in a uniform buffer are 16 bytes apart.
    const std::size_t vectors = (words.size() + 3) / 4;
    words.resize(4 * vectors);
    SpirvArray values{spv::StorageClassUniform};
    values.variables[4] =
        builder_.variable(values.storage, builder_.block_type(Scalar::i32, 4, vectors));
    bind_next(values);
    return values;
}

}  // namespace polyglaze::compiler
