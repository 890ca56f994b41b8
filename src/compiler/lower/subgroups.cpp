#include "compiler/lower/subgroups.hpp"

#include <bit>
#include <span>

#include "base/fail.hpp"
#include "compiler/dsl/statements.hpp"

namespace polyglaze::compiler {
namespace {

using ir::LaneMask;
using ir::SubgroupOp;

/// A mask in SPIR-V has this many words, whatever the subgroup's size.
constexpr std::size_t spirv_mask_words = 4;

Numbers spirv_mask(const LaneMask& mask) {
    Numbers words = mask.words();
    words.resize(spirv_mask_words, words[0].literal(0));
    return words;
}

std::optional<ir::Op> combination_for(spv::Op op) {
    using ir::Op;
    switch (op) {
        case spv::OpGroupNonUniformIAdd: return Op::iadd;
        case spv::OpGroupNonUniformFAdd: return Op::add;
        case spv::OpGroupNonUniformIMul: return Op::imul;
        case spv::OpGroupNonUniformFMul: return Op::mul;
        case spv::OpGroupNonUniformSMin: return Op::smin;
        case spv::OpGroupNonUniformUMin: return Op::umin;
        case spv::OpGroupNonUniformFMin: return Op::min;
        case spv::OpGroupNonUniformSMax: return Op::smax;
        case spv::OpGroupNonUniformUMax: return Op::umax;
        case spv::OpGroupNonUniformFMax: return Op::max;
        case spv::OpGroupNonUniformBitwiseAnd:
        case spv::OpGroupNonUniformLogicalAnd: return Op::bit_and;
        case spv::OpGroupNonUniformBitwiseOr:
        case spv::OpGroupNonUniformLogicalOr: return Op::bit_or;
        case spv::OpGroupNonUniformBitwiseXor:
        case spv::OpGroupNonUniformLogicalXor: return Op::bit_xor;
        default: return std::nullopt;
    }
}

/// Lowers one instruction. Its first operand is its scope.
class SubgroupInstruction {
public:
    SubgroupInstruction(const spirv::Instruction& instruction, Context& context,
                        const ir::Subgroup& subgroup)
        : instruction_(instruction), context_(context), subgroup_(subgroup) {}

    Numbers lower() const {
        if (constant(0) != spv::ScopeSubgroup) {
            base::fail(ErrorCode::unsupported, "{} is supported only for subgroups",
                       spirv::op_name(instruction_.op));
        }
        if (const std::optional<ir::Op> op = combination_for(instruction_.op)) {
            return combine(*op);
        }
        switch (instruction_.op) {
            case spv::OpGroupNonUniformElect:
                return {subgroup_.active_lanes().first().equals(subgroup_.lane())};
            case spv::OpGroupNonUniformAll: return {holds_for_all(scalar(1))};
            case spv::OpGroupNonUniformAny: return {!subgroup_.ballot(scalar(1)).is_empty()};
            case spv::OpGroupNonUniformAllEqual: return {are_all_equal()};
            case spv::OpGroupNonUniformBallot: return spirv_mask(subgroup_.ballot(scalar(1)));
            case spv::OpGroupNonUniformInverseBallot: return {mask(1).contains(subgroup_.lane())};
            case spv::OpGroupNonUniformBallotBitExtract: return {mask(1).contains(word(2))};
            case spv::OpGroupNonUniformBallotBitCount: return {as_result(count_bits())};
            case spv::OpGroupNonUniformBallotFindLSB: return {as_result(mask(1).first())};
            case spv::OpGroupNonUniformBallotFindMSB: return {as_result(mask(1).last())};
            default: return shuffled(source_lane());
        }
    }

private:
    Numbers operand(std::size_t index) const {
        return numbers_of(context_.builder, context_.values(instruction_.operands.at(index)));
    }
    Number scalar(std::size_t index) const { return operand(index).at(0); }
    Number word(std::size_t index) const { return resized(scalar(index), ir::Scalar::i32); }
    std::optional<ir::Bits> constant(std::size_t index) const {
        return context_.builder.known(scalar(index).value());
    }

    /// Bits beyond the subgroup's size do not count.
    LaneMask mask(std::size_t index) const {
        Numbers words = operand(index);
        words.resize(LaneMask::word_count(subgroup_.size()), words.at(0));
        return LaneMask(words) & subgroup_.all_lanes();
    }

    Number as_result(Number count) const {
        return resized(count, context_.definitions.type(instruction_.type).scalar);
    }

    /// Whether the instruction reduces or scans.
    SubgroupOp group_operation() const {
        switch (instruction_.operands.at(1)) {
            case spv::GroupOperationInclusiveScan: return SubgroupOp::inclusive_scan;
            case spv::GroupOperationExclusiveScan: return SubgroupOp::exclusive_scan;
            default: return SubgroupOp::reduce;
        }
    }

    std::uint32_t cluster_size() const {
        if (instruction_.operands.at(1) != spv::GroupOperationClusteredReduce) {
            return subgroup_.size();
        }
        const ir::Bits size = constant(3).value_or(0);
        if (!std::has_single_bit(size)) {
            base::fail(ErrorCode::invalid_filter, "a cluster's size must be a power of two");
        }
        return std::min<ir::Bits>(size, subgroup_.size());
    }

    Numbers combine(ir::Op op) const {
        return ir::map_components({operand(2)}, [&](const Numbers& x) {
            return subgroup_.combine(group_operation(), op, x[0], cluster_size());
        });
    }

    Number holds_for_all(Number condition) const { return subgroup_.ballot(!condition).is_empty(); }

    Number are_all_equal() const {
        const Numbers own = operand(1);
        const Numbers first = shuffled(subgroup_.active_lanes().first());
        Number is_equal = own[0].equals(first[0]);
        for (std::size_t i = 1; i < own.size(); ++i) {
            is_equal = is_equal & own[i].equals(first[i]);
        }
        return holds_for_all(is_equal);
    }

    Number count_bits() const {
        if (group_operation() == SubgroupOp::reduce) {
            return mask(2).count();
        }
        const int own = group_operation() == SubgroupOp::inclusive_scan ? 1 : 0;
        return (mask(2) & subgroup_.lanes_below(subgroup_.lane() + own)).count();
    }

    /// For an instruction that takes a value from another lane.
    Number source_lane() const {
        switch (instruction_.op) {
            case spv::OpGroupNonUniformBroadcastFirst: return subgroup_.active_lanes().first();
            case spv::OpGroupNonUniformShuffleXor: return subgroup_.lane() ^ word(2);
            case spv::OpGroupNonUniformShuffleUp: return subgroup_.lane() - word(2);
            case spv::OpGroupNonUniformShuffleDown: return subgroup_.lane() + word(2);
            case spv::OpGroupNonUniformQuadBroadcast:
                return (subgroup_.lane() & ~3) | (word(2) & 3);
            case spv::OpGroupNonUniformQuadSwap: return subgroup_.lane() ^ (word(2) + 1);
            default: return word(2);
        }
    }

    Numbers shuffled(Number source) const {
        return ir::map_components(
            {operand(1)}, [&](const Numbers& x) { return subgroup_.shuffle(x[0], source); });
    }

    const spirv::Instruction& instruction_;
    Context& context_;
    const ir::Subgroup& subgroup_;
};

LaneMask builtin_mask(spv::BuiltIn variable, const ir::Subgroup& subgroup) {
    const Number lane = subgroup.lane();
    LaneMask lower = subgroup.lanes_below(lane);
    LaneMask up_to_own = subgroup.lanes_below(lane + 1);
    switch (variable) {
        case spv::BuiltInSubgroupLtMask: return lower;
        case spv::BuiltInSubgroupLeMask: return up_to_own;
        case spv::BuiltInSubgroupGeMask: return subgroup.all_lanes().without(lower);
        case spv::BuiltInSubgroupGtMask: return subgroup.all_lanes().without(up_to_own);
        default: return up_to_own.without(lower);
    }
}

}  // namespace

bool Subgroups::handles(spv::Op op) {
    return op >= spv::OpGroupNonUniformElect && op <= spv::OpGroupNonUniformQuadSwap;
}

bool Subgroups::handles(spv::BuiltIn variable) {
    return variable == spv::BuiltInSubgroupSize || variable == spv::BuiltInNumSubgroups ||
           variable == spv::BuiltInSubgroupId ||
           variable == spv::BuiltInSubgroupLocalInvocationId ||
           (variable >= spv::BuiltInSubgroupEqMask && variable <= spv::BuiltInSubgroupLtMask);
}

ir::Subgroup Subgroups::subgroup() const {
    if (device_->size == 0) {
        base::fail(ErrorCode::unsupported, "the device has no subgroup operations");
    }
    return {context_.builder, *device_};
}

/// The builder does not follow values through variables.
Numbers Subgroups::unknown(ir::Scalar type, std::size_t count) {
    const ir::Variable variable({context_.builder, context_.builder.constant(type, 0)});
    Numbers numbers;
    while (numbers.size() < count) {
        numbers.push_back(variable.get());
    }
    return numbers;
}

Numbers Subgroups::lower(const spirv::Instruction& instruction) {
    if (!device_) {
        const spirv::Type& type = context_.definitions.type(instruction.type);
        return unknown(type.scalar, type.scalars);
    }
    return SubgroupInstruction(instruction, context_, subgroup()).lower();
}

Numbers Subgroups::builtin(spv::BuiltIn variable) {
    if (!device_) {
        return unknown(ir::Scalar::i32, spirv_mask_words);
    }
    const ir::Subgroup own = subgroup();
    const auto [x, y, z] = bindings_.group_size();
    switch (variable) {
        case spv::BuiltInSubgroupSize: return {integer(context_.builder, own.size())};
        case spv::BuiltInSubgroupLocalInvocationId: return {own.lane()};
        case spv::BuiltInSubgroupId:
            return {device_->has_numbering
                        ? own.query(SubgroupOp::id)
                        : bindings_.builtin(spv::BuiltInLocalInvocationIndex)[0] >>
                              std::countr_zero(own.size())};
        case spv::BuiltInNumSubgroups: {
            // lavapipe does not count a partial subgroup.
            const Number least =
                integer(context_.builder, (x * y * z + own.size() - 1) / own.size());
            return {device_->has_numbering ? max(own.query(SubgroupOp::count), least) : least};
        }
        default: return spirv_mask(builtin_mask(variable, own));
    }
}

void Subgroups::barrier() {
    if (device_) {
        subgroup().barrier();
    }
}

}  // namespace polyglaze::compiler
