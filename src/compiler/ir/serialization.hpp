#pragma once

#include "base/archive.hpp"
#include "compiler/ir/program.hpp"

// Lets `base::pack` and `base::Unpacker` take IR programs, for the cache. The structured bindings
// stop compiling when a struct gains a member, so none can be forgotten here.

namespace polyglaze::base {

template <>
struct Fields<ir::ValueInfo> {
    static auto of(auto& self) {
        auto& [type, constant, lanes] = self;
        return std::tie(type, constant, lanes);
    }
};

template <>
struct Fields<ir::Array> {
    static auto of(auto& self) {
        auto& [space, name, type, length, contents, sharing, slot, prefetch_slot, is_of_run] = self;
        return std::tie(space, name, type, length, contents, sharing, slot, prefetch_slot,
                        is_of_run);
    }
};

template <>
struct Fields<ir::Statement> {
    static auto of(auto& self) {
        auto& [kind, op, target, results, operands, body, otherwise] = self;
        return std::tie(kind, op, target, results, operands, body, otherwise);
    }
};

template <>
struct Fields<ir::Program> {
    static auto of(auto& self) {
        auto& [group_size, precise, values, arrays, body, is_interruptible, min_resident_groups] =
            self;
        return std::tie(group_size, precise, values, arrays, body, is_interruptible,
                        min_resident_groups);
    }
};

}  // namespace polyglaze::base
