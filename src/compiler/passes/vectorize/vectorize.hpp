#pragma once

#include <set>

#include "compiler/ir/program.hpp"

// Vectorization, for CPUs: neighboring invocations, or neighboring iterations of a parallel loop,
// become the lanes of SIMD vectors. A value that is the same in all lanes stays a scalar, and
// control flow that differs between lanes becomes masks. Each lane has its own copy of a local
// array.
//
// Inactive lanes store nothing, but they do load. So the index of a load must be in range whatever
// the values that it is computed from: it must be clamped, and not only guarded by a branch.

namespace polyglaze::ir {

/// Whether all accesses of the statements can be vectorized. Atomics and coherent buffers cannot:
/// through those, one invocation can wait for another, which never ends if both are lanes of one
/// vector.
bool has_vector_form(const Statements& statements, const Program& program);

/// Whether `vectorize` keeps the program's meaning. It does unless:
/// - the first axis of the work group is no multiple of `width`;
/// - an access has no vector form;
/// - a barrier lies in control flow that may differ between lanes, in a work group of several
///   vectors.
bool can_vectorize(const Program& program, std::uint32_t width);

/// Turns each `width` invocations along the work group's first axis into one invocation that works
/// on vectors, so that axis shrinks by that factor.
///
/// A program with subgroup statements has each subgroup as one vector, and needs no more than the
/// first condition above. As on a GPU, its lanes cannot wait for each other, and all lanes that
/// have not ended must reach a barrier together.
void vectorize(Program& program, std::uint32_t width);

/// Turns each parallel loop into an ordinary loop over vectors, with the number of lanes that
/// `choose_lane_counts` has given it. Returns the labels of the loops that have several lanes.
std::set<std::uint32_t> vectorize_loops(Program& program);

}  // namespace polyglaze::ir
