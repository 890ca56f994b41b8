#pragma once

#include <vector>

#include "compiler/ir/program.hpp"

namespace polyglaze::compiler::llvm {

/// A statement that becomes a function in a module of its own.
struct Outlined {
    std::size_t position = 0;  ///< In the program's body.
    ir::Values inputs;
    ir::Values outputs;
};

/// Chooses long statements of the program's own body, such as one of the two versions of a sweep.
/// LLVM compiles short functions faster than long ones, and several modules at once. A call costs
/// next to nothing there, since it is in no loop of the program. The program must have no barrier.
std::vector<Outlined> choose_outlined(const ir::Program& program);

}  // namespace polyglaze::compiler::llvm
