#include "compiler/backends/spirv/accesses.hpp"

#include <utility>

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::Scalar;
using ir::Space;
using spirv::Id;

spv::Op atomic_opcode_for(Op op) {
    switch (op) {
        case Op::iadd: return spv::OpAtomicIAdd;
        case Op::add: return spv::OpAtomicFAddEXT;
        case Op::smin: return spv::OpAtomicSMin;
        case Op::smax: return spv::OpAtomicSMax;
        case Op::umin: return spv::OpAtomicUMin;
        case Op::umax: return spv::OpAtomicUMax;
        case Op::bit_and: return spv::OpAtomicAnd;
        case Op::bit_or: return spv::OpAtomicOr;
        case Op::bit_xor: return spv::OpAtomicXor;
        case Op::select: return spv::OpAtomicCompareExchange;
        default: return spv::OpAtomicExchange;
    }
}

}  // namespace

SpirvValue SpirvAccesses::locate_texel() {
    const SpirvValues id =
        builder_.split(builder_.load_built_in(spv::BuiltInGlobalInvocationId, 3), Scalar::i32, 2);
    SpirvValues is_inside;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const SpirvValue first = load_scalar(arrays_.push_constants(), builder_.integer(axis));
        const SpirvValue size = load_scalar(arrays_.push_constants(), builder_.integer(2 + axis));
        texel_.push_back(arithmetic_.compute(Op::iadd, Scalar::i32, {first, id[axis]}));
        is_inside.push_back(arithmetic_.compute(Op::uless, Scalar::boolean, {id[axis], size}));
    }
    return arithmetic_.compute(Op::bit_and, Scalar::boolean, is_inside);
}

// Addresses.

/// The index of a scalar in a run of `count`.
SpirvValue SpirvAccesses::scalar_index(const SpirvValue& run, std::size_t count,
                                       std::uint64_t which) {
    if (run.constant) {
        return builder_.integer(*run.constant * count + which);
    }
    const SpirvValue first = count == 1 ? run : arithmetic_.compute(Op::imul, run, count);
    return which == 0 ? first : arithmetic_.compute(Op::iadd, first, which);
}

/// Points to an element of the array's variable whose elements have `count` scalars.
Id SpirvAccesses::element_pointer(const SpirvArray& array, const SpirvValue& index,
                                  std::size_t count) {
    spirv::Words chain{array.variables.at(count)};
    if (array.is_in_block()) {
        chain.push_back(builder_.integer(0).id);
    }
    chain.push_back(index.id);
    const Id pointer = builder_.pointer_type(array.storage, builder_.type(array.scalar, count));
    return builder_.emit(spv::OpAccessChain, pointer, std::move(chain));
}

Id SpirvAccesses::scalar_pointer(const SpirvArray& array, const SpirvValue& index) {
    const std::size_t count = array.variables.begin()->first;
    if (count == 1) {
        return element_pointer(array, index, 1);
    }
    const SpirvValue element = index.constant ? builder_.integer(*index.constant / count)
                                              : arithmetic_.compute(Op::udiv, index, count);
    const SpirvValue which = index.constant ? builder_.integer(*index.constant % count)
                                            : arithmetic_.compute(Op::urem, index, count);
    const Id pointer = builder_.pointer_type(array.storage, builder_.type(array.scalar));
    return builder_.emit(spv::OpAccessChain, pointer,
                         {element_pointer(array, element, count), which.id});
}

SpirvAccesses::PartOfWord SpirvAccesses::part_of_word(const SpirvArray& array, Scalar type,
                                                      const SpirvValue& index) {
    const unsigned bits = ir::bit_width(type);
    const SpirvValue which = arithmetic_.compute(Op::urem, index, 32 / bits);
    return {scalar_pointer(array, arithmetic_.compute(Op::udiv, index, 32 / bits)),
            arithmetic_.compute(Op::imul, which, bits), ir::truncate(type, ~ir::Bits{0})};
}

// Loads.

SpirvValues SpirvAccesses::load(std::uint32_t array, const SpirvValues& operands,
                                std::size_t count) {
    const Scalar type = program_.arrays[array].type;
    const SpirvValue& index = operands[0];
    switch (program_.arrays[array].space) {
        case Space::group_id:
            return {component(builder_.load_built_in(spv::BuiltInWorkgroupId, 3), type, index)};
        case Space::invocation_id:
            return {
                component(builder_.load_built_in(spv::BuiltInLocalInvocationId, 3), type, index)};
        case Space::fragment_position: return {component(fragment_position(), type, index)};
        case Space::uniform: return {load_uniform(arrays_.at(array), type, index)};
        case Space::texture: {
            const Id texel =
                builder_.emit(spv::OpImageFetch, builder_.type(type, count),
                              {load_image(arrays_.at(array)), builder_.join({index, operands[1]}),
                               spv::ImageOperandsLodMask, builder_.integer(0).id});
            return builder_.split(texel, type, count);
        }
        default: return load_run(arrays_.at(array), type, index, count);
    }
}

SpirvValue SpirvAccesses::load_scalar(const SpirvArray& array, const SpirvValue& index) {
    return {builder_.emit(spv::OpLoad, builder_.type(array.scalar), {scalar_pointer(array, index)}),
            array.scalar};
}

SpirvValues SpirvAccesses::load_run(const SpirvArray& array, Scalar type, const SpirvValue& index,
                                    std::size_t count) {
    SpirvValues scalars;
    if (array.scalar == type && array.variables.contains(count)) {
        const Id run = builder_.emit(spv::OpLoad, builder_.type(type, count),
                                     {element_pointer(array, index, count)});
        scalars = builder_.split(run, type, count);
    }
    while (scalars.size() < count) {
        const SpirvValue at = scalar_index(index, count, scalars.size());
        scalars.push_back(array.scalar == type ? load_scalar(array, at)
                                               : load_part(part_of_word(array, type, at), type));
    }
    for (SpirvValue& scalar : scalars) {
        scalar = arithmetic_.resize(scalar, builder_.register_type(type));
    }
    return scalars;
}

/// Gives a half, or an integer in the low bits of a word.
SpirvValue SpirvAccesses::load_part(const PartOfWord& part, Scalar type) {
    const SpirvValue word{builder_.emit(spv::OpLoad, builder_.type(Scalar::i32), {part.word})};
    const SpirvValue shifted =
        builder_.apply(spv::OpShiftRightLogical, Scalar::i32, {word, part.shift});
    return ir::is_real(type) ? arithmetic_.reinterpret(shifted, type)
                             : arithmetic_.compute(Op::bit_and, shifted, part.mask);
}

SpirvValue SpirvAccesses::load_uniform(const SpirvArray& array, Scalar type,
                                       const SpirvValue& index) {
    const SpirvValue word = load_scalar(array, scalar_index(index, 1, array.offset));
    return type == Scalar::boolean
               ? builder_.apply(spv::OpINotEqual, type, {word, builder_.integer(0)})
               : arithmetic_.reinterpret(word, type);
}

SpirvValue SpirvAccesses::component(Id vector, Scalar type, const SpirvValue& index) {
    if (index.constant) {
        const auto which = static_cast<std::uint32_t>(*index.constant);
        return {builder_.emit(spv::OpCompositeExtract, builder_.type(type), {vector, which}), type};
    }
    return {builder_.emit(spv::OpVectorExtractDynamic, builder_.type(type), {vector, index.id}),
            type};
}

/// What `gl_FragCoord` is for a flat triangle: the texel's center, a depth of 0.5, and a w of 1.
Id SpirvAccesses::fragment_position() {
    const SpirvValue half = builder_.constant(Scalar::f32, ir::bits_of(0.5F));
    const auto center = [&](const SpirvValue& coordinate) {
        const SpirvValue corner = arithmetic_.compute(Op::from_signed, Scalar::f32, {coordinate});
        return arithmetic_.compute(Op::add, Scalar::f32, {corner, half});
    };
    return builder_.join({center(texel_.at(0)), center(texel_.at(1)), half,
                          builder_.constant(Scalar::f32, ir::bits_of(1.0F))});
}

Id SpirvAccesses::load_image(const SpirvArray& image) {
    return builder_.emit(spv::OpLoad, image.image_type, {image.variables.begin()->second});
}

// Stores and atomic operations.

void SpirvAccesses::store(std::uint32_t array, const SpirvValues& operands) {
    SpirvValues scalars(operands.begin() + 1, operands.end());
    if (program_.arrays[array].space == Space::target) {
        builder_.emit(spv::OpImageWrite, {load_image(arrays_.at(array)), builder_.join(texel_),
                                          builder_.join(scalars)});
    } else {
        store_run(arrays_.at(array), program_.arrays[array].type, operands[0], std::move(scalars));
    }
}

void SpirvAccesses::store_run(const SpirvArray& array, Scalar type, const SpirvValue& index,
                              SpirvValues scalars) {
    const std::size_t count = scalars.size();
    if (array.scalar != type) {
        for (std::size_t i = 0; i < count; ++i) {
            store_part(part_of_word(array, type, scalar_index(index, count, i)), scalars[i]);
        }
        return;
    }
    for (SpirvValue& scalar : scalars) {
        scalar = arithmetic_.resize(scalar, type);
    }
    if (array.variables.contains(count)) {
        builder_.emit(spv::OpStore, {element_pointer(array, index, count), builder_.join(scalars)});
        return;
    }
    for (std::size_t i = 0; i < count; ++i) {
        builder_.emit(spv::OpStore,
                      {scalar_pointer(array, scalar_index(index, count, i)), scalars[i].id});
    }
}

/// Other invocations may store to the rest of the word, so the part is cleared and set atomically.
void SpirvAccesses::store_part(const PartOfWord& part, const SpirvValue& value) {
    const auto in_place = [&](const SpirvValue& low_bits) {
        return builder_.apply(spv::OpShiftLeftLogical, Scalar::i32, {low_bits, part.shift});
    };
    const SpirvValue word = ir::is_real(value.type) ? arithmetic_.reinterpret(value, Scalar::i32)
                                                    : arithmetic_.resize(value, Scalar::i32);
    const SpirvValue others =
        builder_.apply(spv::OpNot, Scalar::i32, {in_place(builder_.integer(part.mask))});
    apply_atomic(spv::OpAtomicAnd, part.word, spv::ScopeDevice, {others});
    apply_atomic(spv::OpAtomicOr, part.word, spv::ScopeDevice,
                 {in_place(arithmetic_.compute(Op::bit_and, word, part.mask))});
}

SpirvValue SpirvAccesses::atomic(Op op, std::uint32_t array, const SpirvValues& operands) {
    if (op == Op::add) {
        builder_.require_extension("SPV_EXT_shader_atomic_float_add");
        builder_.require(spv::CapabilityAtomicFloat32AddEXT);
    } else if (program_.arrays[array].type == Scalar::i64) {
        builder_.require(spv::CapabilityInt64Atomics);
    }
    const bool is_shared = program_.arrays[array].space == Space::shared;
    return apply_atomic(atomic_opcode_for(op), scalar_pointer(arrays_.at(array), operands[0]),
                        is_shared ? spv::ScopeWorkgroup : spv::ScopeDevice,
                        SpirvValues(operands.begin() + 1, operands.end()));
}

/// The operation orders no other accesses. A fence is a statement of its own.
SpirvValue SpirvAccesses::apply_atomic(spv::Op op, Id pointer, spv::Scope scope,
                                       const SpirvValues& operands) {
    const Id relaxed = builder_.integer(spv::MemorySemanticsMaskNone).id;
    spirv::Words words{pointer, builder_.integer(scope).id, relaxed};
    if (op == spv::OpAtomicCompareExchange) {
        words.push_back(relaxed);  // For when the comparison fails.
    }
    for (const SpirvValue& operand : operands) {
        words.push_back(operand.id);
    }
    const Scalar type = operands[0].type;
    return {builder_.emit(op, builder_.type(type), std::move(words)), type};
}

}  // namespace polyglaze::compiler
