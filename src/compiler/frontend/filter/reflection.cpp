#include "compiler/frontend/filter/reflection.hpp"

#include <algorithm>

#include "compiler/frontend/filter/description.hpp"
#include "compiler/frontend/spirv/definitions.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

using spirv::Definitions;
using spirv::Instruction;
using spirv::Type;

NumberType number_type_of(const Type& type) {
    if (type.scalar == ir::Scalar::i32) {
        return type.is_signed ? NumberType::integer : NumberType::unsigned_integer;
    }
    return type.scalar == ir::Scalar::boolean ? NumberType::boolean : NumberType::real;
}

double number_of(NumberType type, const spirv::Constant& scalar) {
    if (type == NumberType::real) {
        return ir::real_of(scalar.type, scalar.bits);
    }
    if (type == NumberType::integer) {
        return static_cast<std::int32_t>(scalar.bits);
    }
    return static_cast<double>(scalar.bits);
}

/// For a uniform that cannot be a parameter, words that say what it is. Otherwise null.
const char* unsupported_kind(const Instruction& variable, const Type& type) {
    if (variable.operands[0] != spv::StorageClassUniformConstant) {
        return "a uniform block";
    }
    const Type* innermost = &type;
    while (innermost->element != nullptr) {
        innermost = innermost->element;
    }
    if (innermost->kind != Type::Kind::scalar) {
        return innermost->kind == Type::Kind::structure ? "a struct" : "a sampler or an image";
    }
    if (type.scalars == 0) {
        return "an array with no size";
    }
    if (type.scalar == ir::Scalar::f64) {
        return "a double";
    }
    const bool is_word = type.scalar == ir::Scalar::boolean || ir::size_of(type.scalar) == 4;
    return is_word ? nullptr : "a number of another size than 32 bits";
}

Parameter parameter_for(const Instruction& variable, const Definitions& definitions,
                        const FilterSource& source) {
    const spirv::Id type_id = definitions.instruction(variable.type).operands[1];
    const Type& type = definitions.type(type_id);
    Parameter parameter;
    parameter.name = definitions.name(variable.result);
    if (parameter.name.empty()) {
        parameter.name = definitions.name(type_id);
    }
    const int line = source.line_of_uniform(parameter.name);
    if (const char* kind = unsupported_kind(variable, type)) {
        source.fail_at(
            line, ErrorCode::unsupported,
            "'{}' is {}, which is not supported; a parameter is a float, int, uint or bool, "
            "or a vector, matrix or array of them",
            parameter.name, kind);
    }
    if (type.scalars > max_numbers_in_value) {
        source.fail_at(line, ErrorCode::limit_exceeded,
                       "'{}' has more than the limit of {} numbers", parameter.name,
                       max_numbers_in_value);
    }
    parameter.description = source.comment_for(line);
    parameter.type = type.glsl_name();
    parameter.number_type = number_type_of(type);
    if (variable.operands.size() > 1) {
        for (const spirv::Constant& scalar : definitions.flatten(variable.operands[1])) {
            parameter.defaults.push_back(number_of(parameter.number_type, scalar));
        }
    }
    parameter.defaults.resize(type.scalars);
    return parameter;
}

std::string type_name(const Type& type) {
    const Type& value = type.kind == Type::Kind::pointer ? *type.element : type;
    return value.is_numeric() ? value.glsl_name() : "";
}

}  // namespace

Declarations reflect_filter(const spirv::Words& binary, const FilterSource& source) {
    const spirv::Module module(binary);
    const Definitions definitions(module);
    Declarations found;
    auto function = found.functions.end();
    for (const Instruction& instruction : module.instructions) {
        const std::string name = definitions.name(instruction.result);
        if (instruction.op == spv::OpFunction) {
            function = found.functions.emplace(
                spirv::without_signature(name),
                FunctionSignature{type_name(definitions.type(instruction.type))});
        } else if (instruction.op == spv::OpFunctionParameter) {
            function->second.parameter_types.push_back(
                type_name(definitions.type(instruction.type)));
            function->second.parameter_names.push_back(name);
        } else if (instruction.op == spv::OpControlBarrier ||
                   instruction.op == spv::OpMemoryBarrier) {
            base::fail(ErrorCode::unsupported,
                       "{}: 'barrier' and 'memoryBarrier' are not supported in a filter",
                       source.name());
        } else if (instruction.op == spv::OpVariable &&
                   instruction.operands[0] != spv::StorageClassFunction &&
                   instruction.operands[0] != spv::StorageClassPrivate) {
            if (found.uniforms.size() == max_parameters + predefined_uniforms.size()) {
                base::fail(ErrorCode::limit_exceeded, "{}: too many parameters: the limit is {}",
                           source.name(), max_parameters);
            }
            found.uniforms.push_back(parameter_for(instruction, definitions, source));
        }
    }
    std::map<std::string, int> lines;
    for (const Parameter& uniform : found.uniforms) {
        lines[uniform.name] = source.line_of_uniform(uniform.name);
    }
    std::ranges::stable_sort(found.uniforms, {},
                             [&](const Parameter& uniform) { return lines[uniform.name]; });
    return found;
}

}  // namespace polyglaze::compiler
