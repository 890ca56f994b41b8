#pragma once

#include <set>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// What some statements read and change, including those nested in them. It tells the passes that
/// move code which statements may change places.
struct Effects {
    Effects() = default;
    explicit Effects(const Statement& statement) { add(statement); }

    void add(const Statement& statement);

    /// Whether the result is the same in either order. It assumes that buffers may overlap.
    bool commutes_with(const Effects& other, const Program& program) const;

    std::set<Value> read;
    std::set<Value> set;
    std::set<std::uint32_t> loaded;  ///< Arrays.
    std::set<std::uint32_t> stored;
    std::set<std::uint32_t> exits;  ///< The labels outside the statements that they jump to.
    bool synchronizes = false;      ///< Whether they have a barrier, a fence or an atomic.
};

}  // namespace polyglaze::ir
