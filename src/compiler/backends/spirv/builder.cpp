#include "compiler/backends/spirv/builder.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

using ir::Scalar;
using spirv::Id;
using spirv::Words;

/// SPIR-V 1.5 is the newest that Vulkan 1.2 takes.
constexpr std::uint32_t spirv_version = 0x10500;

/// An instruction has at most 65535 words, of which a composite needs three for itself.
constexpr std::uint64_t max_composite_parts = 65'532;

Words concatenated(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// A literal string, with its terminating zero.
Words string_words(std::string_view text) {
    Words words(text.size() / 4 + 1);
    for (std::size_t i = 0; i < text.size(); ++i) {
        words[i / 4] |= std::uint32_t{static_cast<unsigned char>(text[i])} << (8 * (i % 4));
    }
    return words;
}

Words ids_of(const SpirvValues& values) {
    Words ids;
    std::ranges::transform(values, std::back_inserter(ids), &SpirvValue::id);
    return ids;
}

spv::Capability capability_to_compute_in(Scalar scalar) {
    switch (scalar) {
        case Scalar::i8: return spv::CapabilityInt8;
        case Scalar::i16: return spv::CapabilityInt16;
        case Scalar::i64: return spv::CapabilityInt64;
        case Scalar::f16: return spv::CapabilityFloat16;
        case Scalar::f64: return spv::CapabilityFloat64;
        default: return spv::CapabilityShader;
    }
}

}  // namespace

SpirvBuilder::SpirvBuilder(ir::TypeSet native_types, bool preserves_nan)
    : native_types_(native_types), preserves_nan_(preserves_nan) {}

void SpirvBuilder::decorate(Id target, spv::Decoration decoration, const Words& literals) {
    decorations_.push_back({spv::OpDecorate, 0, 0, concatenated({target, decoration}, literals)});
}

Id SpirvBuilder::declare(spv::Op op, Id result_type, Words operands) {
    declarations_.push_back({op, result_type, new_id(), std::move(operands)});
    return declarations_.back().result;
}

Id SpirvBuilder::declare_once(spv::Op op, Id result_type, const Words& operands) {
    const auto [entry, is_new] = declared_.try_emplace({op, result_type, operands});
    if (is_new) {
        entry->second = declare(op, result_type, operands);
    }
    return entry->second;
}

Id SpirvBuilder::type(spv::Op op, const Words& operands) {
    return declare_once(op, 0, operands);
}

Id SpirvBuilder::type(Scalar scalar, std::size_t count) {
    if (count > 1) {
        return type(spv::OpTypeVector, {type(scalar), static_cast<std::uint32_t>(count)});
    }
    if (scalar == Scalar::boolean) {
        return type(spv::OpTypeBool);
    }
    // Any other type occurs only in a buffer, whose declaration requires what that takes.
    if (native_types_.contains(scalar)) {
        require(capability_to_compute_in(scalar));
    }
    return ir::is_real(scalar) ? type(spv::OpTypeFloat, {ir::bit_width(scalar)})
                               : type(spv::OpTypeInt, {ir::bit_width(scalar), 0});
}

Id SpirvBuilder::array_type(Id element, std::uint64_t length) {
    return type(spv::OpTypeArray, {element, integer(length).id});
}

Id SpirvBuilder::pointer_type(spv::StorageClass storage, Id pointee) {
    return type(spv::OpTypePointer, {storage, pointee});
}

/// The types are not shared, since an array outside a block must have no layout.
Id SpirvBuilder::block_type(Scalar scalar, std::size_t scalars_per_element, std::uint64_t length) {
    const Id element = type(scalar, scalars_per_element);
    const Id array = length == 0 ? declare(spv::OpTypeRuntimeArray, 0, {element})
                                 : declare(spv::OpTypeArray, 0, {element, integer(length).id});
    const auto stride = static_cast<std::uint32_t>(scalars_per_element * ir::size_of(scalar));
    decorate(array, spv::DecorationArrayStride, {stride});
    const Id block = declare(spv::OpTypeStruct, 0, {array});
    decorate(block, spv::DecorationBlock);
    decorations_.push_back({spv::OpMemberDecorate, 0, 0, {block, 0, spv::DecorationOffset, 0}});
    return block;
}

Scalar SpirvBuilder::register_type(Scalar scalar) const {
    return native_types_.contains(scalar) ? scalar : Scalar::i32;
}

SpirvValue SpirvBuilder::constant(Scalar scalar, ir::Bits bits) {
    bits = ir::truncate(scalar, bits);
    if (scalar == Scalar::boolean) {
        const spv::Op op = bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse;
        return {declare_once(op, type(scalar), {}), scalar, bits};
    }
    Words words{static_cast<std::uint32_t>(bits)};
    if (ir::bit_width(scalar) == 64) {
        words.push_back(static_cast<std::uint32_t>(bits >> 32));
    }
    return {declare_once(spv::OpConstant, type(scalar), words), scalar, bits};
}

Id SpirvBuilder::constant_composite(Id composite_type, const Words& parts) {
    require_within(parts.size(), max_composite_parts, "elements in a constant array for SPIR-V");
    return declare_once(spv::OpConstantComposite, composite_type, parts);
}

Id SpirvBuilder::variable(spv::StorageClass storage, Id pointee, std::optional<Id> initializer) {
    const Id pointer = pointer_type(storage, pointee);
    Words operands{storage};
    if (initializer) {
        operands.push_back(*initializer);
    }
    if (storage == spv::StorageClassFunction) {
        local_variables_.push_back({spv::OpVariable, pointer, new_id(), std::move(operands)});
        return local_variables_.back().result;
    }
    return global_variables_.emplace_back(declare(spv::OpVariable, pointer, std::move(operands)));
}

Id SpirvBuilder::load_built_in(spv::BuiltIn built_in, std::size_t count) {
    const Id words = type(Scalar::i32, count);
    const auto [entry, is_new] = built_ins_.try_emplace(built_in);
    if (is_new) {
        entry->second = variable(spv::StorageClassInput, words);
        decorate(entry->second, spv::DecorationBuiltIn, {built_in});
    }
    return emit(spv::OpLoad, words, {entry->second});
}

void SpirvBuilder::emit(spv::Op op, Words operands) {
    code_.push_back({op, 0, 0, std::move(operands)});
}

Id SpirvBuilder::emit(spv::Op op, Id result_type, Words operands) {
    code_.push_back({op, result_type, new_id(), std::move(operands)});
    return code_.back().result;
}

SpirvValue SpirvBuilder::apply(spv::Op op, Scalar result_type, const SpirvValues& operands) {
    return {emit(op, type(result_type), ids_of(operands)), result_type};
}

SpirvValue SpirvBuilder::apply(GLSLstd450 function, Scalar result_type,
                               const SpirvValues& operands) {
    return {emit(function, type(result_type), ids_of(operands)), result_type};
}

Id SpirvBuilder::emit(GLSLstd450 function, Id result_type, const Words& operands) {
    return emit(spv::OpExtInst, result_type,
                concatenated({standard_functions_, function}, operands));
}

Id SpirvBuilder::join(const SpirvValues& scalars) {
    if (scalars.size() == 1) {
        return scalars[0].id;
    }
    return emit(spv::OpCompositeConstruct, type(scalars[0].type, scalars.size()), ids_of(scalars));
}

SpirvValues SpirvBuilder::split(Id vector, Scalar scalar, std::size_t count) {
    if (count == 1) {
        return {{vector, scalar}};
    }
    SpirvValues scalars;
    for (std::uint32_t i = 0; i < count; ++i) {
        scalars.push_back({emit(spv::OpCompositeExtract, type(scalar), {vector, i}), scalar});
    }
    return scalars;
}

/// All that comes before the decorations.
SpirvBuilder::Instructions SpirvBuilder::preamble(
    const std::array<std::uint32_t, 3>& group_size) const {
    Instructions all;
    const auto add = [&](spv::Op op, Words operands, Id result = 0) {
        all.push_back({op, 0, result, std::move(operands)});
    };
    for (const spv::Capability capability : capabilities_) {
        add(spv::OpCapability, {capability});
    }
    // Vulkan leaves open how halves are rounded, unless the module says.
    const bool has_halves = capabilities_.contains(spv::CapabilityFloat16);
    if (has_halves) {
        add(spv::OpCapability, {spv::CapabilityRoundingModeRTE});
    }
    if (preserves_nan_) {
        add(spv::OpCapability, {spv::CapabilitySignedZeroInfNanPreserve});
    }
    for (const std::string& extension : extensions_) {
        add(spv::OpExtension, string_words(extension));
    }
    add(spv::OpExtInstImport, string_words("GLSL.std.450"), standard_functions_);
    add(spv::OpMemoryModel, {spv::AddressingModelLogical, spv::MemoryModelGLSL450});
    const Words entry = concatenated({spv::ExecutionModelGLCompute, main_}, string_words("main"));
    add(spv::OpEntryPoint, concatenated(entry, global_variables_));
    const auto [x, y, z] = group_size;
    add(spv::OpExecutionMode, {main_, spv::ExecutionModeLocalSize, x, y, z});
    if (has_halves) {
        add(spv::OpExecutionMode, {main_, spv::ExecutionModeRoundingModeRTE, 16});
    }
    if (preserves_nan_) {
        add(spv::OpExecutionMode, {main_, spv::ExecutionModeSignedZeroInfNanPreserve, 32});
    }
    return all;
}

Words SpirvBuilder::finish(const std::array<std::uint32_t, 3>& group_size) {
    const Id nothing = type(spv::OpTypeVoid);
    const Id signature = type(spv::OpTypeFunction, {nothing});
    Instructions opening{
        {spv::OpFunction, nothing, main_, {spv::FunctionControlMaskNone, signature}},
        {spv::OpLabel, 0, first_block_, {}}};
    emit(spv::OpFunctionEnd);

    spirv::Module module(Words{spv::MagicNumber, spirv_version, 0, next_id_, 0});
    module.instructions = preamble(group_size);
    for (Instructions* section :
         {&decorations_, &declarations_, &opening, &local_variables_, &code_}) {
        std::ranges::move(*section, std::back_inserter(module.instructions));
    }
    return module.binary();
}

}  // namespace polyglaze::compiler
