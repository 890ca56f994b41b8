#include "compiler/lower/instructions.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <span>

#include "base/fail.hpp"
#include "compiler/dsl/sampling.hpp"
#include "compiler/lower/builtins.hpp"
#include "compiler/lower/linear_algebra.hpp"
#include "compiler/lower/operators.hpp"
#include "compiler/lower/synchronization.hpp"

namespace polyglaze::compiler {
namespace {

using spirv::Type;

void append_scalar_types(const Type& type, std::vector<ir::Scalar>& types) {
    if (type.kind == Type::Kind::scalar) {
        types.push_back(type.scalar);
    }
    for (std::uint32_t part = 0; part < type.parts(); ++part) {
        append_scalar_types(type.part(part), types);
    }
}

/// The ordinary instruction that computes the same as an OpSpecConstantOp.
spirv::Instruction operation_of(const spirv::Instruction& constant) {
    return {static_cast<spv::Op>(constant.operands.at(0)),
            constant.type,
            constant.result,
            {constant.operands.begin() + 1, constant.operands.end()}};
}

/// Lowers one instruction that has a result.
class ValueInstruction {
public:
    ValueInstruction(const spirv::Instruction& instruction, Context& context, Memory& memory)
        : instruction_(instruction),
          words_(instruction.operands),
          context_(context),
          memory_(memory) {}

    Numbers lower() {
        if (memory_.kernel() != nullptr && Textures::handles(instruction_.op)) {
            return memory_.kernel()->textures.lower(instruction_);
        }
        if (memory_.kernel() != nullptr && Subgroups::handles(instruction_.op)) {
            return memory_.kernel()->subgroups.lower(instruction_);
        }
        // A sampler and its image have no scalars: a fetch looks up where they came from.
        const bool forwards_handle =
            instruction_.op == spv::OpLoad || instruction_.op == spv::OpImage ||
            instruction_.op == spv::OpSampledImage || instruction_.op == spv::OpCopyObject;
        if (forwards_handle && result_type().kind == Type::Kind::opaque) {
            return {};
        }
        switch (instruction_.op) {
            case spv::OpLoad: return numbers_of(context_.builder, memory_.load(words_[0]));
            case spv::OpImageFetch: return fetch(vec2_operand(1));
            case spv::OpImageGather: return sample();
            case spv::OpArrayLength: return array_length();
            case spv::OpCopyLogical:
            case spv::OpCopyObject: return operand(0);
            case spv::OpSpecConstantComposite:
            case spv::OpCompositeConstruct: return concatenated(words_.size());
            case spv::OpCompositeExtract: return extract();
            case spv::OpCompositeInsert: return insert();
            case spv::OpVectorShuffle: return shuffle();
            case spv::OpVectorExtractDynamic: return {component_at(operand(0), operand(1)[0])};
            case spv::OpVectorInsertDynamic: return insert_dynamic();
            case spv::OpExtInst: return call_builtin();
            case spv::OpAny: return {reduce(ir::Op::bit_or)};
            case spv::OpAll: return {reduce(ir::Op::bit_and)};
            case spv::OpDot: return {dot(operand(0), operand(1))};
            case spv::OpTranspose: return transposed(operand(0), operand_type(0).count);
            case spv::OpOuterProduct: return product(operand(0), operand(1), 1);
            case spv::OpVectorTimesMatrix:
            case spv::OpMatrixTimesVector:
            case spv::OpMatrixTimesMatrix:
                return product(operand(0), operand(1), operand_type(0).count);
            case spv::OpIAddCarry:
            case spv::OpISubBorrow:
            case spv::OpUMulExtended:
            case spv::OpSMulExtended:
                return lower_extended(instruction_.op, operand(0), operand(1));
            default: return apply_operator();
        }
    }

private:
    Numbers operand(std::size_t index) const {
        return numbers_of(context_.builder, context_.values(words_[index]));
    }
    const Type& operand_type(std::size_t index) const {
        return context_.definitions.type_of(words_[index]);
    }
    const Type& result_type() const { return context_.definitions.type(instruction_.type); }

    std::vector<Numbers> operands(std::size_t first, std::size_t end) const {
        std::vector<Numbers> all;
        for (std::size_t index = first; index < end; ++index) {
            all.push_back(operand(index));
        }
        return all;
    }

    Numbers concatenated(std::size_t count) const {
        Numbers all;
        for (const Numbers& part : operands(0, count)) {
            all.insert(all.end(), part.begin(), part.end());
        }
        return all;
    }

    /// The literals after a composite operand select a part of it. Returns the index of that
    /// part's first scalar.
    std::size_t offset_within(std::size_t composite) const {
        const Type* type = &operand_type(composite);
        std::size_t offset = 0;
        for (std::uint32_t index : std::span(words_).subspan(composite + 1)) {
            index = std::min(index, type->parts() - 1);
            offset += type->offset_of(index);
            type = &type->part(index);
        }
        return offset;
    }

    ir::Vec2 vec2_operand(std::size_t index) const {
        const Numbers components = operand(index);
        return {components.at(0), components.at(1)};
    }

    /// A filter's read of one of its inputs.
    Numbers fetch(const ir::Vec2& pixel, std::optional<ir::Value> has_weight = {}) const {
        ir::Builder& builder = context_.builder;
        const std::uint32_t input = memory_.texture(words_[0]);
        return numbers_of(builder,
                          builder.fetch(input, pixel.x.value(), pixel.y.value(), has_weight));
    }

    /// A filter's `pgz_sample`, which its wrapper spells `textureGatherOffset(input, offset,
    /// pixel)`. No other function of GLSL takes a texture, floats, and integers that may vary.
    Numbers sample() const {
        return sample_bilinear(vec2_operand(4), vec2_operand(1),
                               [this](const ir::Vec2& pixel, Number has_weight) {
                                   return fetch(pixel, has_weight.value());
                               });
    }

    Numbers array_length() const {
        if (memory_.kernel() == nullptr || !memory_.kernel()->blocks.owns(words_[0])) {
            fail_unsupported(instruction_);
        }
        return {{context_.builder, memory_.kernel()->blocks.array_length(words_[0], words_[1])}};
    }

    Numbers extract() const {
        const std::span<const ir::Value> whole = context_.values(words_[0]);
        return numbers_of(context_.builder, whole.subspan(offset_within(0), result_type().scalars));
    }

    Numbers insert() const {
        Numbers whole = operand(1);
        std::ranges::copy(operand(0), std::span(whole).subspan(offset_within(1)).begin());
        return whole;
    }

    Numbers shuffle() const {
        const Numbers both = concatenated(2);
        Numbers chosen;
        for (const std::uint32_t index : std::span(words_).subspan(2)) {
            chosen.push_back(
                both[index < both.size() ? index : 0]);  // Other indices are undefined.
        }
        return chosen;
    }

    Numbers insert_dynamic() const {
        Numbers vector = operand(0);
        for (std::uint32_t i = 0; i < vector.size(); ++i) {
            vector[i] = select(operand(2)[0].equals(i), operand(1)[0], vector[i]);
        }
        return vector;
    }

    Number reduce(ir::Op op) const {
        const Numbers vector = operand(0);
        Number result = vector[0];
        for (const Number component : std::span(vector).subspan(1)) {
            result = result.apply(op, component);
        }
        return result;
    }

    Numbers call_builtin() const {
        if (context_.definitions.instruction(words_[0]).text(0) != "GLSL.std.450") {
            fail_unsupported(instruction_);
        }
        const std::uint32_t function = words_[1];
        std::vector<ir::Scalar> types;
        append_scalar_types(result_type(), types);
        if (function != GLSLstd450Modf && function != GLSLstd450Frexp) {
            return lower_builtin(function, operands(2, words_.size()), types);
        }
        append_scalar_types(*operand_type(3).element, types);
        const Numbers both = lower_builtin(function, {operand(2)}, types);
        const auto first = std::span(both).first(both.size() / 2);
        memory_.store(words_[3], values_of(std::span(both).last(first.size())));
        return {first.begin(), first.end()};
    }

    Numbers apply_operator() const {
        if (!is_operator(instruction_.op)) {
            fail_unsupported(instruction_);
        }
        if (instruction_.op == spv::OpBitcast && operand(0).size() != result_type().scalars) {
            return reinterpreted(operand(0), result_type().scalar);
        }
        return map_components(operands(0, words_.size()), [&](const Numbers& scalars) {
            return lower_operator(instruction_.op, result_type().scalar, scalars);
        });
    }

    const spirv::Instruction& instruction_;
    const spirv::Words& words_;
    Context& context_;
    Memory& memory_;
};

}  // namespace

void fail_unsupported(const spirv::Instruction& instruction) {
    base::fail(ErrorCode::unsupported, "{} is not supported", spirv::op_name(instruction.op));
}

void lower_instruction(const spirv::Instruction& instruction, Context& context, Memory& memory) {
    if (synchronizes(instruction.op)) {
        lower_synchronization(instruction, context, memory);
        return;
    }
    switch (instruction.op) {
        case spv::OpVariable:  // These three are lowered where they are used.
        case spv::OpImageTexelPointer:
        case spv::OpUndef: break;
        // SPIRV-Tools leaves these unfolded for types of other sizes than 32 bits.
        case spv::OpSpecConstantOp:
            lower_instruction(operation_of(instruction), context, memory);
            break;
        case spv::OpAccessChain: memory.access_chain(instruction); break;
        case spv::OpStore: memory.store(instruction); break;
        default:
            context.define(instruction.result,
                           values_of(ValueInstruction(instruction, context, memory).lower()));
    }
}

}  // namespace polyglaze::compiler
