#pragma once

#include <functional>
#include <map>

#include "compiler/ir/builder.hpp"

// Inlining: copies one program, the callee, into another that is being built.

namespace polyglaze::ir {

/// Maps the index of each local or constant array of a callee to its index in the caller.
using InlinedArrays = std::map<std::uint32_t, std::uint32_t>;

/// How the caller stands in for the callee's outside world, which is every array that is neither
/// `local` nor `constant`. `array` is an index into the callee's arrays. All values are the
/// caller's, and a hook may append statements of its own or inline another program.
struct InlineHooks {
    /// Gives the `count` results of a load. `address` holds the index, or a texture's operands.
    std::function<Values(std::uint32_t array, const Values& address, std::size_t count)> load;

    std::function<void(std::uint32_t array, Value index, const Values& scalars)> store;

    /// Calls of one callee that are given the same map share its local arrays, so those calls must
    /// not be nested. Without a map, a call gets arrays of its own.
    InlinedArrays* arrays = nullptr;
};

/// Appends the statements of `callee` to `builder`, simplifying them with what the hooks supply:
/// constants fold, and a branch on a constant leaves only the side that is taken. The callee must
/// be scalar code with no atomics and no barriers.
void inline_program(Builder& builder, const Program& callee, const InlineHooks& hooks);

}  // namespace polyglaze::ir
