#include "compiler/frontend/spirv/layout.hpp"

#include <algorithm>

#include "compiler/limits.hpp"

namespace polyglaze::spirv {
namespace {

std::uint64_t scalar_bytes(const Type& type) {
    return type.scalar == ir::Scalar::boolean ? 4 : ir::size_of(type.scalar);
}

/// Without an explicit layout each member of a struct takes whole words, so that all are aligned.
std::uint64_t padded_bytes(const Type& type) {
    return (ObjectLayout{&type}.end() + 3) / 4 * 4;
}

}  // namespace

std::uint64_t ObjectLayout::stride() const {
    if (type->kind == Type::Kind::vector) {
        return is_row_major ? matrix_stride : scalar_bytes(*type);
    }
    if (type->kind == Type::Kind::matrix && matrix_stride != 0) {
        return is_row_major ? scalar_bytes(*type) : matrix_stride;
    }
    if (type->array_stride != 0) {
        return type->array_stride;
    }
    return type->is_numeric() ? ObjectLayout{type->element}.end() : padded_bytes(*type->element);
}

ObjectLayout ObjectLayout::part(std::uint32_t index) const {
    if (type->kind != Type::Kind::structure) {
        return {type->element, offset + index * stride(), matrix_stride, is_row_major};
    }
    const Member& member = type->member_info.at(index);
    ObjectLayout layout{type->members[index], offset + member.offset.value_or(0),
                        member.matrix_stride, member.is_row_major && member.matrix_stride != 0};
    for (std::uint32_t earlier = 0; earlier < index && !member.offset; ++earlier) {
        layout.offset += padded_bytes(*type->members[earlier]);
    }
    return layout;
}

std::uint64_t ObjectLayout::end() const {
    if (type->kind == Type::Kind::scalar) {
        return offset + scalar_bytes(*type);
    }
    const std::uint32_t parts = type->parts();
    std::uint64_t last = offset;
    const bool is_in_order = type->kind != Type::Kind::structure;
    for (std::uint32_t index = is_in_order && parts > 0 ? parts - 1 : 0; index < parts; ++index) {
        last = std::max(last, part(index).end());
    }
    compiler::require_within(last, compiler::max_buffer_bytes(), "bytes in a block");
    return last;
}

void ObjectLayout::for_each_scalar(const std::function<void(const ObjectLayout&)>& visit) const {
    compiler::require_within(type->scalars, compiler::max_numbers_in_value, "numbers in one value");
    if (type->kind == Type::Kind::scalar) {
        visit(*this);
    }
    for (std::uint32_t index = 0; index < type->parts(); ++index) {
        part(index).for_each_scalar(visit);
    }
}

}  // namespace polyglaze::spirv
