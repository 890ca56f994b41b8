#pragma once

#include "compiler/ir/uniformity.hpp"

namespace polyglaze::ir {

/// Whether so many branches and accesses differ between lanes that the vectorized statements would
/// take too long to compile.
bool has_too_many_lane_tests(const Statements& statements, const Uniformity& uniformity);

/// The loads whose index differs between lanes and is computed in floats, as in resampling. They
/// become gathers.
std::vector<const Statement*> resampling_loads(const Statements& statements,
                                               const Uniformity& uniformity);

/// Estimates whether vectorizing makes a program faster. Vectors save time on each statement whose
/// result differs between lanes. They lose time on each access whose lanes are not adjacent in
/// memory, as in a transposition, or where each invocation walks along a row of its own.
/// A program is also declined if it `has_too_many_lane_tests`.
bool is_worth_vectorizing(const Program& program);

}  // namespace polyglaze::ir
