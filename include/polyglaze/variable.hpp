#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "polyglaze/export.hpp"

namespace polyglaze {

namespace image {
struct Variable;
}

/// Stands for an argument of a filter whose value a `Pipeline` can change from run to run. Pass it
/// to `Image::apply` in place of the value, to as many filters as should follow it.
///
/// It is only a name with an initial value, which ordinary renders use too: each pipeline keeps the
/// present value itself. Copies are the same variable, and any thread may use them.
class POLYGLAZE_API Variable {
public:
    explicit Variable(double initial);

    /// For a vector, a matrix (by columns) or an array.
    explicit Variable(std::vector<double> initial);

    /// For one of `Parameter::choices`.
    explicit Variable(std::string initial);

    /// One number that will stay from `minimum` to `maximum`. `Pipeline::prepare` builds the
    /// kernels for that whole range. A value outside it still works, but may need another build.
    static Variable in_range(double initial, double minimum, double maximum);

private:
    friend struct Internals;
    explicit Variable(std::shared_ptr<const image::Variable> variable)
        : variable_(std::move(variable)) {}

    std::shared_ptr<const image::Variable> variable_;
};

}  // namespace polyglaze
