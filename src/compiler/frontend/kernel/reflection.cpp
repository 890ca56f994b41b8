#include "compiler/frontend/kernel/reflection.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "compiler/frontend/spirv/layout.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::ObjectLayout;
using spirv::Type;
using Names = std::vector<std::string>;
using Parameter = KernelParameter;

ScalarType scalar_type_of(const Type& type) {
    using enum ScalarType;
    switch (type.scalar) {
        case ir::Scalar::boolean: return boolean;
        case ir::Scalar::i8: return type.is_signed ? i8 : u8;
        case ir::Scalar::i16: return type.is_signed ? i16 : u16;
        case ir::Scalar::i32: return type.is_signed ? i32 : u32;
        case ir::Scalar::i64: return type.is_signed ? i64 : u64;
        case ir::Scalar::f16: return f16;
        case ir::Scalar::f32: return f32;
        case ir::Scalar::f64: return f64;
    }
    return none;
}

/// See `Resource::unit_bytes`.
std::uint32_t unit_bytes_of(const Type& type) {
    if (type.kind == Type::Kind::scalar) {
        return ir::narrow_types.contains(type.scalar) ? ir::bit_width(type.scalar) / 8 : 4;
    }
    std::uint32_t unit = type.element != nullptr ? unit_bytes_of(*type.element) : 4;
    for (const Type* member : type.members) {
        unit = std::min(unit, unit_bytes_of(*member));
    }
    return unit;
}

/// The type of all the scalars in a buffer, if they have the same.
ScalarType common_type_of(const Type& type) {
    if (type.kind == Type::Kind::array) {
        return common_type_of(*type.element);
    }
    if (type.kind != Type::Kind::structure) {
        return scalar_type_of(type);
    }
    std::set<ScalarType> types;
    for (const Type* member : type.members) {
        types.insert(common_type_of(*member));
    }
    return types.size() == 1 ? *types.begin() : ScalarType::none;
}

std::optional<TexelFormat> texel_format_of(std::uint32_t format) {
    using enum TexelType;
    // For each type, the formats with 1, 2 and 4 channels.
    constexpr std::array<std::pair<TexelType, std::array<spv::ImageFormat, 3>>, 12> formats{{
        {unorm8, {spv::ImageFormatR8, spv::ImageFormatRg8, spv::ImageFormatRgba8}},
        {snorm8, {spv::ImageFormatR8Snorm, spv::ImageFormatRg8Snorm, spv::ImageFormatRgba8Snorm}},
        {u8, {spv::ImageFormatR8ui, spv::ImageFormatRg8ui, spv::ImageFormatRgba8ui}},
        {i8, {spv::ImageFormatR8i, spv::ImageFormatRg8i, spv::ImageFormatRgba8i}},
        {unorm16, {spv::ImageFormatR16, spv::ImageFormatRg16, spv::ImageFormatRgba16}},
        {snorm16,
         {spv::ImageFormatR16Snorm, spv::ImageFormatRg16Snorm, spv::ImageFormatRgba16Snorm}},
        {u16, {spv::ImageFormatR16ui, spv::ImageFormatRg16ui, spv::ImageFormatRgba16ui}},
        {i16, {spv::ImageFormatR16i, spv::ImageFormatRg16i, spv::ImageFormatRgba16i}},
        {f16, {spv::ImageFormatR16f, spv::ImageFormatRg16f, spv::ImageFormatRgba16f}},
        {u32, {spv::ImageFormatR32ui, spv::ImageFormatRg32ui, spv::ImageFormatRgba32ui}},
        {i32, {spv::ImageFormatR32i, spv::ImageFormatRg32i, spv::ImageFormatRgba32i}},
        {f32, {spv::ImageFormatR32f, spv::ImageFormatRg32f, spv::ImageFormatRgba32f}},
    }};
    for (const auto& [type, family] : formats) {
        if (const auto* found = std::ranges::find(family, format); found != family.end()) {
            return TexelFormat{type, 1 << (found - family.begin())};
        }
    }
    return std::nullopt;
}

/// The first name that is not empty is the parameter's, and the rest are aliases.
Formal formal_named(Names names, Parameter::Kind kind, std::uint32_t resource) {
    std::erase(names, "");
    return {{.name = names.front(), .kind = kind, .aliases = {names.begin() + 1, names.end()}},
            resource};
}

class Reflector {
public:
    explicit Reflector(const spirv::Module& module) : definitions_(module) {
        for (const Instruction& instruction : module.instructions) {
            if (instruction.op == spv::OpVariable) {
                add_variable(instruction);
            }
            read_group_size(instruction);
        }
        if (std::ranges::count(signature_.group_size, 0U) > 0) {
            base::fail(ErrorCode::invalid_argument, "a work group's size comes to 0");
        }
    }

    Signature take() { return std::move(signature_); }

private:
    /// Reads the work group's size. A constant that is decorated as that size overrides an
    /// execution mode, since it comes later in a module.
    void read_group_size(const Instruction& instruction) {
        const spirv::Words& operands = instruction.operands;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            std::uint32_t& size = signature_.group_size.at(axis);
            if (instruction.op == spv::OpExecutionMode &&
                operands[1] == spv::ExecutionModeLocalSize) {
                size = operands.at(2 + axis);
            } else if (instruction.op == spv::OpExecutionModeId &&
                       operands[1] == spv::ExecutionModeLocalSizeId) {
                size = definitions_.flatten(operands.at(2 + axis)).at(0).bits;
            } else if (definitions_.decoration(instruction.result, spv::DecorationBuiltIn) ==
                       spv::BuiltInWorkgroupSize) {
                size = definitions_.flatten(instruction.result).at(axis).bits;
            }
        }
    }

    /// A name such as "binding2" or "set1.binding2", which serves even a module with no debug
    /// names.
    std::string binding_name(Id variable) const {
        const auto set =
            definitions_.decoration(variable, spv::DecorationDescriptorSet).value_or(0);
        if (const auto binding = definitions_.decoration(variable, spv::DecorationBinding)) {
            return (set == 0 ? "" : fmt::format("set{}.", set)) +
                   fmt::format("binding{}", *binding);
        }
        if (const auto location = definitions_.decoration(variable, spv::DecorationLocation)) {
            return fmt::format("location{}", *location);
        }
        const bool is_pushed =
            definitions_.instruction(variable).operands[0] == spv::StorageClassPushConstant;
        return is_pushed ? "push_constant" : fmt::format("variable{}", variable);
    }

    std::uint32_t add_resource(const Resource& resource) {
        signature_.resources.push_back(resource);
        return static_cast<std::uint32_t>(signature_.resources.size() - 1);
    }

    void add_variable(const Instruction& variable) {
        const Type& type = *definitions_.type(variable.type).element;
        const std::uint32_t storage = variable.operands[0];
        const bool is_struct = type.kind == Type::Kind::structure;
        const bool is_storage = storage == spv::StorageClassStorageBuffer ||
                                definitions_.decoration(type.id, spv::DecorationBufferBlock);
        if ((is_struct && is_storage) || storage == spv::StorageClassAtomicCounter) {
            add_buffer(variable.result, type);
        } else if (is_struct && (storage == spv::StorageClassUniform ||
                                 storage == spv::StorageClassPushConstant)) {
            add_block(variable.result, type);
        } else if (storage == spv::StorageClassUniformConstant && type.scalars > 0) {
            add_default_block_uniform(variable, type);
        } else if (storage == spv::StorageClassUniformConstant) {
            add_handle(variable.result, type);
        }
    }

    void add_buffer(Id variable, const Type& type) {
        const std::string instance = definitions_.name(variable);
        Names names{instance, definitions_.name(type.id), binding_name(variable)};
        if (instance.empty() && type.members.size() == 1) {
            names.front() =
                type.member_info.front().name;  // The shader's code uses only that name.
        }
        const std::uint32_t resource = add_resource({.kind = Resource::Kind::buffer,
                                                     .variable = variable,
                                                     .unit_bytes = unit_bytes_of(type),
                                                     .bytes = ObjectLayout{&type}.end()});
        signature_.formals.push_back(formal_named(names, Parameter::Kind::buffer, resource));
        signature_.formals.back().parameter.type = common_type_of(type);
    }

    void add_block(Id variable, const Type& type) {
        const std::uint32_t resource = add_resource({.kind = Resource::Kind::block,
                                                     .variable = variable,
                                                     .unit_bytes = unit_bytes_of(type),
                                                     .bytes = ObjectLayout{&type}.end()});
        const Formal block = formal_named(
            {definitions_.name(variable), definitions_.name(type.id), binding_name(variable)},
            Parameter::Kind::uniform_block, resource);
        signature_.formals.push_back(block);
        for (std::uint32_t index = 0; index < type.parts(); ++index) {
            const std::string& name = type.member_info[index].name;
            const std::string path =
                block.parameter.name + "." + (name.empty() ? std::to_string(index) : name);
            add_values(ObjectLayout{&type}.part(index),
                       name.empty() ? Names{path} : Names{name, path}, resource);
        }
    }

    void add_default_block_uniform(const Instruction& variable, const Type& type) {
        const ObjectLayout whole{&type};
        Resource block{.kind = Resource::Kind::block,
                       .variable = variable.result,
                       .unit_bytes = unit_bytes_of(type),
                       .bytes = whole.end()};
        if (variable.operands.size() > 1) {
            const std::vector<spirv::Constant> scalars = definitions_.flatten(variable.operands[1]);
            auto next = scalars.begin();
            block.defaults.resize(block.bytes);
            whole.for_each_scalar([&](const ObjectLayout& scalar) {
                std::memcpy(&block.defaults[scalar.offset], &(next++)->bits,
                            scalar.end() - scalar.offset);
            });
        }
        Names names{definitions_.name(variable.result), binding_name(variable.result)};
        std::erase(names, "");
        add_values(whole, names, add_resource(block));
    }

    /// Adds a parameter for each numeric value. Structs are taken apart, as in "lights[1].color".
    void add_values(const ObjectLayout& layout, const Names& names, std::uint32_t resource) {
        const Type& type = *layout.type;
        require_within(type.scalars, max_numbers_in_value, "numbers in one uniform");
        if (type.is_numeric()) {
            Formal value = formal_named(names, Parameter::Kind::value, resource);
            value.parameter.type = scalar_type_of(type);
            value.parameter.numbers = type.scalars;
            layout.for_each_scalar(
                [&](const ObjectLayout& scalar) { value.offsets.push_back(scalar.offset); });
            signature_.formals.push_back(std::move(value));
            return;
        }
        for (std::uint32_t index = 0; index < type.parts(); ++index) {
            std::string step = fmt::format("[{}]", index);
            if (type.kind == Type::Kind::structure) {
                const std::string& member = type.member_info[index].name;
                step = "." + (member.empty() ? std::to_string(index) : member);
            }
            Names longer = names;
            std::ranges::for_each(longer, [&](std::string& name) { name += step; });
            add_values(layout.part(index), longer, resource);
        }
    }

    void add_handle(Id variable, const Type& type) {
        const Names names{definitions_.name(variable), binding_name(variable)};
        const Instruction* image = &definitions_.instruction(type.id);
        if (image->op == spv::OpTypeSampler) {
            const std::uint32_t resource = add_resource({Resource::Kind::sampler, variable});
            signature_.formals.push_back(formal_named(names, Parameter::Kind::sampler, resource));
            return;
        }
        if (image->op == spv::OpTypeSampledImage) {
            image = &definitions_.instruction(image->operands[0]);
        }
        // The operands: texel type, dimensions, depth, arrayed, multisampled, sampled, format.
        const spirv::Words& shape = image->operands;
        if (image->op != spv::OpTypeImage || shape[1] != spv::Dim2D || shape[2] == 1 ||
            shape[3] != 0 || shape[4] != 0) {
            return;
        }
        const std::optional<TexelFormat> format = texel_format_of(shape[6]);
        if (!format && shape[6] != spv::ImageFormatUnknown) {
            return;
        }
        const Type& texel = definitions_.type(shape[0]);
        Resource texture{.kind = Resource::Kind::texture,
                         .variable = variable,
                         .has_format = format.has_value(),
                         .format = format.value_or(TexelFormat{TexelType::f32})};
        if (texel.scalar == ir::Scalar::i32) {
            texture.format =
                format.value_or(TexelFormat{texel.is_signed ? TexelType::i32 : TexelType::u32});
        }
        texture.numbers = numbers_in(texture.format.type);
        const auto kind =
            shape[5] == 2 ? Parameter::Kind::storage_texture : Parameter::Kind::sampled_texture;
        signature_.formals.push_back(formal_named(names, kind, add_resource(texture)));
    }

    spirv::Definitions definitions_;
    Signature signature_;
};

}  // namespace

Signature reflect_kernel(const spirv::Module& module) {
    return Reflector(module).take();
}

/// This walks the module itself, since `Definitions` cannot read arrays that have no sizes yet.
std::vector<Formal> reflect_constants(const spirv::Module& module) {
    std::map<Id, const Instruction*> instructions;
    std::map<Id, Names> names;  // After `const int b = a;` one constant has both names.
    std::map<Id, std::uint32_t> ids;
    Id group_size = 0;
    for (const Instruction& instruction : module.instructions) {
        const spirv::Words& operands = instruction.operands;
        instructions[instruction.result] = &instruction;
        if (instruction.op == spv::OpName) {
            names[operands[0]].push_back(instruction.text(1));
        } else if (instruction.op == spv::OpDecorate && operands[1] == spv::DecorationSpecId) {
            ids[operands[0]] = operands[2];
        } else if (instruction.op == spv::OpDecorate && operands[1] == spv::DecorationBuiltIn &&
                   operands[2] == spv::BuiltInWorkgroupSize) {
            group_size = operands[0];
        }
    }
    for (std::size_t axis = 0; axis < 3 && group_size != 0; ++axis) {
        names.try_emplace(instructions.at(group_size)->operands.at(axis),
                          Names{fmt::format("local_size_{}", "xyz"[axis])});
    }
    // glslang gives a work group's size a second constant with the same id.
    std::map<std::uint32_t, Names> names_by_id;
    std::map<std::uint32_t, ScalarType> types;
    for (const auto& [constant, id] : ids) {
        std::ranges::copy(names[constant], std::back_inserter(names_by_id[id]));
        types[id] = scalar_type_of(
            spirv::scalar_type_of(*instructions.at(instructions.at(constant)->type)));
    }
    std::vector<Formal> formals;
    for (auto& [id, aliases] : names_by_id) {
        aliases.push_back(fmt::format("constant{}", id));
        Formal& formal = formals.emplace_back(formal_named(aliases, Parameter::Kind::constant, id));
        formal.parameter.type = types[id];
        formal.parameter.numbers = 1;
    }
    return formals;
}

}  // namespace polyglaze::compiler
