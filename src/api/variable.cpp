#include "polyglaze/variable.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "image/pipeline/recipe.hpp"

namespace polyglaze {

Variable::Variable(double initial) : Variable(std::vector{initial}) {}

Variable::Variable(std::vector<double> initial)
    : Variable(std::make_shared<const image::Variable>(image::Variable{std::move(initial)})) {}

Variable::Variable(std::string initial)
    : Variable(std::make_shared<const image::Variable>(image::Variable{std::move(initial)})) {}

Variable Variable::in_range(double initial, double minimum, double maximum) {
    const bool is_in_order = minimum <= initial && initial <= maximum;
    if (!is_in_order || !std::isfinite(maximum - minimum)) {
        base::fail(
            ErrorCode::invalid_argument,
            "a variable's range must be finite and hold its initial value {}, but is {} to {}",
            initial, minimum, maximum);
    }
    return Variable(std::make_shared<const image::Variable>(
        image::Variable{std::vector{initial}, {{minimum, maximum}}}));
}

}  // namespace polyglaze
