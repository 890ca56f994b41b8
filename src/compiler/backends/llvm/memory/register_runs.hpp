#pragma once

#include "compiler/backends/llvm/function.hpp"

// Contiguous loads and stores of interleaved runs, a register at a time, for a target that can
// permute the elements of two whole registers in one instruction. One permutation then both
// separates the members and widens them, where LLVM would shuffle within 128 bits many times.

namespace polyglaze::compiler::llvm {

/// Whether the functions below serve runs of such elements whose members are such vectors.
bool can_permute_runs(const Function& out, Scalar element, std::uint32_t run_length, Type member);

/// Integer members that are wider than the elements are extended with zeros.
Operands load_and_permute_runs(Function& out, const Pointer& first, Scalar element,
                               std::uint32_t run_length, Type member);

/// Integer members that are wider than the elements are truncated.
void permute_and_store_runs(Function& out, const Pointer& first, Scalar element,
                            const Operands& members);

}  // namespace polyglaze::compiler::llvm
