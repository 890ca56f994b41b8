#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Computes the factors of many multiply-adds once, at the start of the program, if they depend
/// only on uniforms, as the weights of unrolled taps do. Each is then broadcast within its
/// subgroup. That changes no value, but lets the assembler keep it in a uniform register, and so
/// each multiply-add reads two vector registers instead of three.
///
/// The work group must consist of whole subgroups of that size, or else nothing is done.
void broadcast_uniform_factors(Program& program, std::uint32_t subgroup_size);

}  // namespace polyglaze::ir
