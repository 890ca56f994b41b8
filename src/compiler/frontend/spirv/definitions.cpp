#include "compiler/frontend/spirv/definitions.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::spirv {
namespace {

using Kind = Type::Kind;

constexpr std::uint64_t saturated = std::uint64_t{1} << 31;

Type scalar_type(ir::Scalar scalar, bool is_signed = false) {
    return {.kind = Kind::scalar, .scalar = scalar, .is_signed = is_signed, .scalars = 1};
}

Type sequence_of(Kind kind, const Type& element, std::uint32_t count) {
    return {.kind = kind,
            .scalar = element.scalar,
            .is_signed = element.is_signed,
            .element = &element,
            .count = count,
            .scalars = std::min(element.scalars * count, saturated)};
}

/// The GLSL name of a type's scalars, and the prefix of vectors of them.
std::pair<const char*, const char*> scalar_names(const Type& type) {
    switch (type.scalar) {
        case ir::Scalar::boolean: return {"bool", "b"};
        case ir::Scalar::f32: return {"float", ""};
        case ir::Scalar::f64: return {"double", "d"};
        default: return {type.is_signed ? "int" : "uint", type.is_signed ? "i" : "u"};
    }
}

void append_zeros(const Type& type, std::vector<Constant>& scalars) {
    if (type.kind == Kind::scalar) {
        scalars.push_back({type.scalar, 0});
    }
    for (std::uint32_t i = 0; i < type.parts(); ++i) {
        append_zeros(type.part(i), scalars);
    }
}

}  // namespace

Type scalar_type_of(const Instruction& declaration) {
    if (declaration.op == spv::OpTypeBool) {
        return scalar_type(ir::Scalar::boolean);
    }
    const bool is_integer = declaration.op == spv::OpTypeInt;
    const std::uint32_t width = declaration.operands.at(0);
    using enum ir::Scalar;
    for (const ir::Scalar scalar : {i8, i16, i32, i64, f16, f32, f64}) {
        if (ir::is_integer(scalar) == is_integer && ir::bit_width(scalar) == width) {
            return scalar_type(scalar, is_integer && declaration.operands.at(1) != 0);
        }
    }
    base::fail(ErrorCode::unsupported, "{}-bit {} are not supported", width,
               is_integer ? "integers" : "floats");
}

std::uint64_t Type::offset_of(std::uint32_t index) const {
    if (kind != Kind::structure) {
        return element->scalars * index;
    }
    std::uint64_t offset = 0;
    for (std::uint32_t i = 0; i < index; ++i) {
        offset += members.at(i)->scalars;
    }
    return offset;
}

bool Type::is_numeric() const {
    return kind == Kind::array
               ? element->is_numeric()
               : kind == Kind::scalar || kind == Kind::vector || kind == Kind::matrix;
}

std::string Type::glsl_name() const {
    const auto [scalar_name, prefix] = scalar_names(*this);
    switch (kind) {
        case Kind::vector: return fmt::format("{}vec{}", prefix, count);
        case Kind::matrix:
            return count == element->count
                       ? fmt::format("{}mat{}", prefix, count)
                       : fmt::format("{}mat{}x{}", prefix, count, element->count);
        case Kind::array: {
            std::string inner = element->glsl_name();
            return inner.insert(std::min(inner.find('['), inner.size()),
                                fmt::format("[{}]", count));
        }
        default: return scalar_name;
    }
}

Definitions::Definitions(const Module& module) {
    for (const Instruction& instruction : module.instructions) {
        if (instruction.result != 0) {
            instructions_[instruction.result] = &instruction;
        }
        if (instruction.op == spv::OpName) {
            names_[instruction.operands.at(0)] = &instruction;
        } else if (instruction.op == spv::OpDecorate) {
            decorations_.emplace(instruction.operands.at(0), &instruction);
        } else if (instruction.op >= spv::OpTypeVoid && instruction.op <= spv::OpTypeFunction) {
            define_type(instruction);
        }
    }
    for (const Instruction& instruction : module.instructions) {
        if (instruction.op == spv::OpMemberName || instruction.op == spv::OpMemberDecorate) {
            read_member_info(instruction);
        }
    }
}

void Definitions::read_member_info(const Instruction& instruction) {
    const Words& operands = instruction.operands;
    const auto owner = types_.find(operands.at(0));
    if (owner == types_.end()) {
        return;
    }
    Member& member = owner->second.member_info.at(operands.at(1));
    if (instruction.op == spv::OpMemberName) {
        member.name = instruction.text(2);
        return;
    }
    switch (operands.at(2)) {
        case spv::DecorationOffset: member.offset = operands.at(3); break;
        case spv::DecorationMatrixStride: member.matrix_stride = operands.at(3); break;
        case spv::DecorationRowMajor: member.is_row_major = true; break;
        case spv::DecorationCoherent:
        case spv::DecorationVolatile: member.is_coherent = true; break;
        default: break;
    }
}

void Definitions::define_type(const Instruction& instruction) {
    const Words& operands = instruction.operands;
    Type& defined = types_[instruction.result];
    switch (instruction.op) {
        case spv::OpTypeBool:
        case spv::OpTypeInt:
        case spv::OpTypeFloat: defined = scalar_type_of(instruction); break;
        case spv::OpTypeVector:
            defined = sequence_of(Kind::vector, type(operands[0]), operands[1]);
            break;
        case spv::OpTypeMatrix:
            defined = sequence_of(Kind::matrix, type(operands[0]), operands[1]);
            break;
        case spv::OpTypeRuntimeArray:
            defined = sequence_of(Kind::array, type(operands[0]), 0);
            break;
        case spv::OpTypeArray: {
            const auto length = static_cast<std::uint32_t>(flatten(operands[1]).at(0).bits);
            if (length == 0) {
                base::fail(ErrorCode::invalid_argument, "an array's size comes to 0");
            }
            defined = sequence_of(Kind::array, type(operands[0]), length);
            break;
        }
        case spv::OpTypeStruct:
            defined.kind = Kind::structure;
            for (const Id member : operands) {
                defined.members.push_back(&type(member));
                defined.scalars = std::min(defined.scalars + type(member).scalars, saturated);
            }
            break;
        case spv::OpTypePointer:
            defined = {.kind = Kind::pointer, .element = &type(operands[1])};
            break;
        default: break;
    }
    defined.id = instruction.result;
    defined.array_stride = decoration(instruction.result, spv::DecorationArrayStride).value_or(0);
    defined.member_info.resize(defined.members.size());
}

std::string Definitions::name(Id id) const {
    const auto found = names_.find(id);
    return found == names_.end() ? "" : found->second->text(1);
}

std::optional<std::uint32_t> Definitions::decoration(Id id, spv::Decoration decoration) const {
    for (auto [entry, end] = decorations_.equal_range(id); entry != end; ++entry) {
        const Words& operands = entry->second->operands;
        if (operands.at(1) == decoration) {
            return operands.size() > 2 ? operands[2] : 0;
        }
    }
    return std::nullopt;
}

bool Definitions::is_constant(Id id) const {
    const spv::Op op = instruction(id).op;
    return op == spv::OpUndef || (op >= spv::OpConstantTrue && op <= spv::OpConstantNull);
}

std::vector<Constant> Definitions::flatten(Id constant) const {
    if (!is_constant(constant)) {
        base::fail(ErrorCode::unsupported,
                   "an expression of specialization constants is too involved to be worked out");
    }
    const Instruction& definition = instruction(constant);
    const Type& whole = type(definition.type);
    compiler::require_within(whole.scalars, compiler::max_numbers_in_value, "numbers in one value");
    std::vector<Constant> scalars;
    switch (definition.op) {
        case spv::OpConstantTrue: return {{whole.scalar, 1}};
        case spv::OpConstant: {
            const ir::Bits high = definition.operands.size() > 1 ? definition.operands[1] : 0;
            return {
                {whole.scalar, ir::truncate(whole.scalar, high << 32 | definition.operands.at(0))}};
        }
        case spv::OpConstantComposite:
            for (const Id part : definition.operands) {
                std::ranges::copy(flatten(part), std::back_inserter(scalars));
            }
            return scalars;
        default: append_zeros(whole, scalars); return scalars;
    }
}

}  // namespace polyglaze::spirv
