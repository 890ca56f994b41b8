#pragma once

#include <string>

#include "compiler/ir/program.hpp"

// The IR as text, for people to read. Nothing parses it.
//
//     kernel 64x1x1
//     @0 = buffer f32[] "values" slot 0
//     @1 = invocation_id i32[3]
//     %1: i32 = load @1[0]
//     %2: f32 = load @0[%1]
//     %4: f32 = mul %2, 0.5
//     store @0[%1], %4

namespace polyglaze::ir {

/// The whole program: a heading, the arrays that it accesses, and a line for each statement.
std::string print(const Program& program);

/// One line for a statement, without the statements nested in it. The values that it refers to
/// must exist.
std::string print(const Program& program, const Statement& statement);

}  // namespace polyglaze::ir
