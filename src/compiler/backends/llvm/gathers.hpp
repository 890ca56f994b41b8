#pragma once

#include <vector>

#include "compiler/backends/llvm/arrays.hpp"

namespace polyglaze::compiler::llvm {

/// Loads of a run for each lane, from one or more arrays of one type at the same indices.
struct Gather {
    std::vector<ArrayMemory> arrays;
    Operand indices;
    Operand offset;  ///< A scalar that is added to all indices.
    std::uint32_t run_length = 1;

    /// Whether it seldom runs, so that short code is worth more than fast code.
    bool is_cold = false;
};

/// Returns a vector for each member of the first array's run, then those of the next array.
Operands write_gather(Function& out, const Gather& gather);

}  // namespace polyglaze::compiler::llvm
