#pragma once

#include "compiler/passes/legalize.hpp"

namespace polyglaze::ir {

/// Does for a GPU what `tabulate_byte_functions` does for a CPU: a costly function of one byte and
/// of uniforms becomes a lookup in shared memory, and every result keeps its bits. All the places
/// that compute the same function share a table. Functions with control flow are left out.
///
/// A table is made only if its lookups pay for filling it, and if it does not take the kernel
/// beyond the preferred amount of shared memory.
///
/// The program must be scalar and free of dead code. Afterward it has dead code.
void tabulate_in_shared_memory(Program& program, const SharedMemory& memory);

}  // namespace polyglaze::ir
