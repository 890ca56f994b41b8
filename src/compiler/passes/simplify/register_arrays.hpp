#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Scalar replacement: turns the elements of each array of a run (`Array::is_of_run`) into
/// variables, so that they are in registers. Its stores must all have constant indices.
///
/// A load with any other index reads a copy of the array instead, which is made just before the
/// load or its loop. So only the code that needs the copy pays for it, such as the general version
/// of an unrolled loop. Without `may_copy`, such a load selects among all the elements, which is
/// slower but takes no local memory.
void keep_arrays_in_registers(Program& program, bool may_copy);

}  // namespace polyglaze::ir
