#pragma once

#include <string_view>

#include "compiler/ir/program.hpp"

// The verifier checks the rules of the IR:
// - Each statement has the operands, results and nested statements that its kind calls for, with
//   the types that the table of operations or the accessed array requires.
// - An array is accessed only as its space allows, and a constant index is within its length.
// - A value is set on every path before it is read. It may be read outside the statement list that
//   sets it.
// - A value is set by one statement, unless it is a variable, which only copies set.
// - A label is defined once, and a jump lies inside the block or loop that it names.
// - The vectors of a statement have equally many lanes, and only a reduction turns one into a
//   scalar.
// - A parallel loop holds no barrier and no other parallel loop, and no jump or value leaves it.
//
// Vectors are exempt from two rules, since masks replace their control flow: any statements may
// set one repeatedly, and a lane may be read before it is set if a mask discards it.

namespace polyglaze::ir {

/// Raises `internal` if the program breaks a rule. The message quotes the statement, and says that
/// the program was invalid after `step`, such as "lowering" or the name of a pass.
void verify(const Program& program, std::string_view step);

/// Call this after each step that builds or changes a program. It prints the program on standard
/// error if POLYGLAZE_PRINT_IR is set, and verifies it if POLYGLAZE_VERIFY_IR is set.
void checkpoint(const Program& program, std::string_view step);

}  // namespace polyglaze::ir
