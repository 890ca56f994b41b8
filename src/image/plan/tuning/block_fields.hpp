#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "image/plan/pass.hpp"

// The fields of a `BlockShape` that a schedule is free to choose, with the values worth trying.
// To have the tuner and the tests vary a new field, add a line to block_fields.cpp.

namespace polyglaze::image {

/// Refers to a field of one block.
struct BlockField {
    std::int64_t get() const;
    void set(std::int64_t value) const;

    std::string_view name;
    std::variant<std::int64_t*, std::uint64_t*, bool*> place;
    std::vector<std::int64_t> values = {0, 1};  ///< In ascending order.
};

/// The fields that divide the block's pixels among its invocations. The rules of a valid schedule
/// tie them to each other, so they change together.
std::vector<BlockField> geometry_of(BlockShape& block, const Pass& pass);

/// The other fields that matter to a pass of that kind. Each can change alone.
std::vector<BlockField> options_of(BlockShape& block, const Pass& pass);

}  // namespace polyglaze::image
