#include "image/graph/uniform_scope.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"

namespace polyglaze::image {

UniformScope::UniformScope(const Filter& filter)
    : filter_(filter), words_(filter.description().uniforms.words()) {
    for (const compiler::UniformLayout::Entry& entry : filter.description().uniforms.entries()) {
        unset_.push_back(&entry);
    }
}

void UniformScope::set(std::string_view name, NumberType type, std::span<const double> numbers) {
    const compiler::UniformLayout::Entry* entry = filter_.description().uniforms.find(name);
    std::erase(unset_, entry);
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        words_[entry->offset + index] = compiler::uniform_word(type, numbers[index]);
    }
}

std::vector<double> UniformScope::evaluate(compiler::ExpressionId expression) const {
    return filter_.compiled->expressions.evaluate(expression, words_);
}

/// A dependence shows by a change in the value. That a uniform is read proves nothing, since the
/// initializers of globals run for every expression.
void UniformScope::require_known(compiler::ExpressionId expression) const {
    const auto is_same = [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b));
    };
    const std::vector<double> value = evaluate(expression);
    for (const compiler::UniformLayout::Entry* entry : unset_) {
        compiler::UniformWords varied = words_;
        std::fill_n(&varied[entry->offset], entry->words,
                    compiler::uniform_word(NumberType::real, 1.5));
        if (!std::ranges::equal(value, filter_.compiled->expressions.evaluate(expression, varied),
                                is_same)) {
            base::fail(ErrorCode::invalid_filter,
                       "{}: 'derive', 'require' or a trait uses '{}', which is not known yet; they "
                       "can use the inputs' sizes, and what was derived earlier",
                       filter_.name, entry->name);
        }
    }
}

}  // namespace polyglaze::image
