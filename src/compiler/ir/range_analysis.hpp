#pragma once

#include <vector>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Finds floats that are sure to be finite, such as all that products, sums and choices make of a
/// few bytes. It relies on shared memory being written before it is read.
class RangeAnalysis {
public:
    explicit RangeAnalysis(const Program& program);

    bool is_finite(Value value) const;

private:
    double bound_of(const Statement& computation) const;
    void visit(const Statement& statement);
    void raise(double& bound, double to);

    std::vector<double> values_;  // A bound on the size of each; infinite if it may be NaN.
    std::vector<double> arrays_;
    int round_ = 0;
    bool changed_ = true;
};

}  // namespace polyglaze::ir
