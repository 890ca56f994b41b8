#include "compiler/lower/bindings.hpp"

#include <algorithm>

namespace polyglaze::compiler {

Bindings::Bindings(Context& context, Signature& signature, const Variant& variant)
    : context_(context),
      signature_(signature),
      variant_(variant),
      words_(context.builder.add_array(
          {ir::Space::uniform, std::string(kernel_words_name), ir::Scalar::i32, signature.words})) {
    for (const ir::Space space : {ir::Space::group_id, ir::Space::invocation_id}) {
        ids_[space] = context.builder.add_array({space, "", ir::Scalar::i32, 3});
    }
}

std::optional<std::uint32_t> Bindings::resource_of(spirv::Id variable) {
    std::vector<Resource>& resources = signature_.resources;
    const auto found = std::ranges::find(resources, variable, &Resource::variable);
    if (found == resources.end()) {
        return std::nullopt;
    }
    found->used = true;
    return found - resources.begin();
}

Number Bindings::word(std::uint32_t index) {
    ir::Builder& builder = context_.builder;
    return {builder, builder.load(words_, builder.integer(index), 1)[0]};
}

ir::Sharing Bindings::sharing_of(const Resource& resource) const {
    const spirv::Definitions& definitions = context_.definitions;
    const spirv::Type& type = *definitions.type_of(resource.variable).element;
    if (definitions.decoration(resource.variable, spv::DecorationCoherent) ||
        definitions.decoration(resource.variable, spv::DecorationVolatile) ||
        std::ranges::any_of(type.member_info, &spirv::Member::is_coherent)) {
        return ir::Sharing::coherent;
    }
    if (!resource.written && !variant_.has_aliases) {
        return ir::Sharing::none;
    }
    return signature_.has_coherent_accesses ? ir::Sharing::coherent : ir::Sharing::aliased;
}

std::uint32_t Bindings::array_of(std::uint32_t index, ir::Scalar type) {
    const auto [entry, is_new] = arrays_.try_emplace({index, type});
    if (is_new) {
        entry->second = context_.builder.add_array({.space = ir::Space::buffer,
                                                    .name = std::to_string(index),
                                                    .type = type,
                                                    .sharing = sharing_of(resource(index)),
                                                    .slot = index});
    }
    return entry->second;
}

std::uint32_t Bindings::written_array_of(std::uint32_t index, ir::Scalar type) {
    if (resource(index).kind == Resource::Kind::block) {
        base::fail(ErrorCode::invalid_filter, "it writes to a uniform");
    }
    resource(index).written = true;
    return array_of(index, type);
}

Number Bindings::id_along(ir::Space space, std::uint32_t axis) {
    ir::Builder& builder = context_.builder;
    const bool is_zero = space == ir::Space::invocation_id && signature_.group_size.at(axis) == 1;
    const Number id(builder, is_zero ? builder.integer(0)
                                     : builder.load(ids_.at(space), builder.integer(axis), 1)[0]);
    // A launch may cover only a part of the grid that the kernel sees.
    return space == ir::Space::group_id ? id + word(first_group_word + axis) : id;
}

Numbers Bindings::builtin(spv::BuiltIn variable) {
    const std::array<std::uint32_t, 3>& size = signature_.group_size;
    const auto local = [&](std::uint32_t axis) { return id_along(ir::Space::invocation_id, axis); };
    const auto group = [&](std::uint32_t axis) { return id_along(ir::Space::group_id, axis); };
    if (variable == spv::BuiltInLocalInvocationIndex) {
        return {(local(2) * size[1] + local(1)) * size[0] + local(0)};
    }
    Numbers components;
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
        switch (variable) {
            case spv::BuiltInLocalInvocationId: components.push_back(local(axis)); break;
            case spv::BuiltInWorkgroupId: components.push_back(group(axis)); break;
            case spv::BuiltInNumWorkgroups:
                components.push_back(word(group_count_word + axis));
                break;
            case spv::BuiltInGlobalInvocationId:
                components.push_back(group(axis) * size.at(axis) + local(axis));
                break;
            default:
                base::fail(ErrorCode::unsupported, "the built-in variable {} is not supported",
                           static_cast<int>(variable));
        }
    }
    return components;
}

}  // namespace polyglaze::compiler
