#pragma once

#include <vector>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Range analysis: bounds the magnitude of floating-point values, to find those that are sure to be
/// finite. Such are the sums, products and selections of converted integers. It assumes that shared
/// memory is written before it is read.
class RangeAnalysis {
public:
    explicit RangeAnalysis(const Program& program);

    bool is_finite(Value value) const;

private:
    double bound_of(const Statement& computation) const;
    void visit(const Statement& statement);
    void raise_bound(double& bound, double to, Scalar type);

    const Program& program_;
    std::vector<double> values_;  // A bound on the magnitude of each; infinite if it may be NaN.
    std::vector<double> arrays_;  // Likewise, for the elements of each.
    int iteration_ = 0;
    bool changed_ = true;
};

}  // namespace polyglaze::ir
