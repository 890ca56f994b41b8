#pragma once

#include "compiler/backends/llvm/arrays.hpp"

// Accesses to memory, other than gathers. A run is given as a scalar or a vector for each of its
// members, in the stored type. The members of a contiguous access may also be wider integers.

namespace polyglaze::compiler::llvm {

/// Loads a run for each lane, one after another.
Operands load_runs(Function& out, const ArrayMemory& memory, const Pointer& first,
                   std::uint32_t run_length, Type member);

/// Stores runs one after another, for the lanes that are true in `mask`.
void store_runs(Function& out, const ArrayMemory& memory, const Pointer& first,
                const Operands& members, const Operand& mask);

/// Stores a run at each of `indices`, for the lanes that are true in `mask`, in order.
void scatter_runs(Function& out, const ArrayMemory& memory, const Operand& indices,
                  const Operands& members, const Operand& mask);

/// Returns the word's old value. See `ir::Statement::Kind::atomic`.
Operand write_atomic(Function& out, const ArrayMemory& memory, const Pointer& word, ir::Op op,
                     const Operands& operands);

}  // namespace polyglaze::compiler::llvm
