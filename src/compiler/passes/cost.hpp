#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Estimates how many instructions a CPU needs for a statement and those nested in it, if each
/// vector fills one register. A loop's body counts once.
std::uint64_t instruction_count(const Statement& statement);
std::uint64_t instruction_count(const Statements& statements);

bool contains_loop(const Statements& statements);

}  // namespace polyglaze::ir
