#pragma once

#include "compiler/backends/llvm/arrays.hpp"

// Accesses to memory, other than gathers. A run is given as a scalar or a vector for each of its
// members, in the stored type. The members of a contiguous access may also be wider integers.

namespace polyglaze::compiler::llvm {

/// Loads a run for each lane, one after another.
Operands load_runs(Function& out, const ArrayMemory& memory, const Pointer& first,
                   std::uint32_t run_length, Type member);

/// Whether `load_shifted` suits a load that lies `shift` elements beside another place.
bool can_load_shifted(const Function& out, const ArrayMemory& memory, Type type,
                      std::int64_t shift);

/// Loads the vector at `center + shift` by shifting the registers around `center`. The taps along a
/// row then share those registers, while a load of its own would straddle two cache lines.
Operand load_shifted(Function& out, const Pointer& center, Type type, std::int64_t shift);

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
