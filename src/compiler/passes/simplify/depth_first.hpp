#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Instruction scheduling for sorting networks on a GPU. Coarsening interleaves the networks of
/// several pixels, so that all their values are live at once, and an assembler keeps that order and
/// spills. In straight code with many minima and maxima, this finishes one result before it starts
/// the next. Loads from buffers stay ahead of all of them.
void order_networks_depth_first(Program& program);

}  // namespace polyglaze::ir
