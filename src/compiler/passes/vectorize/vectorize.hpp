#pragma once

#include "compiler/ir/program.hpp"

// Vectorization, for CPUs: neighboring invocations become the lanes of SIMD vectors.

namespace polyglaze::ir {

/// Whether `vectorize` keeps the program's meaning. It does unless:
/// - the first axis of the work group is no multiple of `width`, or the program draws;
/// - the program has atomics or coherent buffers. Through those, one invocation can wait for
///   another, which never ends if both are lanes of one vector;
/// - a barrier lies in control flow that may differ between lanes, in a work group of several
///   vectors.
bool can_vectorize(const Program& program, std::uint32_t width);

/// Turns each `width` invocations along the work group's first axis into one invocation that works
/// on vectors, so that axis shrinks by that factor. A value that is the same in all lanes stays a
/// scalar, and control flow that differs between lanes becomes masks.
///
/// Inactive lanes store nothing, but they do load. So the index of a load must be in range whatever
/// the values that it is computed from: it must be clamped, and not only guarded by a branch.
void vectorize(Program& program, std::uint32_t width);

}  // namespace polyglaze::ir
