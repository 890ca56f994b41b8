#include "image/graph/apply/uniform_scope.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"

namespace polyglaze::image {

UniformScope::UniformScope(const Filter& filter)
    : filter_(filter),
      evaluator_(filter.compiled->expressions),
      words_(filter.description().uniforms.words()) {
    for (const compiler::UniformLayout::Entry& entry : filter.description().uniforms.entries()) {
        unset_.push_back(&entry);
    }
}

void UniformScope::start_recording(FormulaRecorder& recorder) {
    recorder_ = &recorder;
    for (const std::uint32_t word : words_) {
        word_formulas_.push_back(recorder.builder().integer(word));
    }
}

void UniformScope::set(std::string_view name, NumberType type, const Numbers& numbers) {
    if (numbers.vary() && recorder_ == nullptr) {
        start_recording(*numbers.formulas.recorder);
    }
    const compiler::UniformLayout::Entry* entry = filter_.description().uniforms.find(name);
    std::erase(unset_, entry);
    for (std::size_t index = 0; index < numbers.values.size(); ++index) {
        words_[entry->offset + index] = compiler::uniform_word(type, numbers.values[index]);
        if (recorder_ != nullptr) {
            word_formulas_[entry->offset + index] =
                recorder_->word_of(type, recorder_->formula_of(numbers, index));
        }
    }
}

void UniformScope::record_uniforms_of(const NodePtr& node) const {
    if (recorder_ != nullptr) {
        recorder_->record_uniforms(node, word_formulas_);
    }
}

Numbers UniformScope::evaluate(compiler::ExpressionId expression, Uses uses) {
    Numbers numbers{evaluator_.evaluate(expression, words_)};
    if (uses == Uses::set_uniforms) {
        require_only_set_uniforms(expression, numbers.values);
    }
    if (recorder_ != nullptr) {
        ir::Builder& builder = recorder_->builder();
        ir::Values doubles =
            filter_.compiled->expressions.build(expression, word_formulas_, builder);
        const auto is_fixed = [&](ir::Value value) { return builder.known(value).has_value(); };
        if (!std::ranges::all_of(doubles, is_fixed)) {
            numbers.formulas = {recorder_, std::move(doubles)};
        }
    }
    return numbers;
}

std::vector<double> UniformScope::evaluate_for_structure(compiler::ExpressionId expression,
                                                         Uses uses) {
    Numbers numbers = evaluate(expression, uses);
    if (numbers.vary()) {
        recorder_->assume_unchanged(numbers);
    }
    return std::move(numbers.values);
}

/// Raises an error if the expression that was just evaluated depends on an unset uniform. Each one
/// that it has read is varied, to see whether the value changes. A read alone proves nothing, since
/// the initializers of globals run for every expression.
void UniformScope::require_only_set_uniforms(compiler::ExpressionId expression,
                                             const std::vector<double>& value) {
    const auto is_same = [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b));
    };
    std::vector<const compiler::UniformLayout::Entry*> read_unset = unset_;
    std::erase_if(read_unset, [&](const compiler::UniformLayout::Entry* entry) {
        return !evaluator_.has_read(*entry);
    });
    for (const compiler::UniformLayout::Entry* entry : read_unset) {
        compiler::UniformWords varied = words_;
        std::fill_n(&varied[entry->offset], entry->words,
                    compiler::uniform_word(NumberType::real, 1.5));
        if (!std::ranges::equal(value, evaluator_.evaluate(expression, varied), is_same)) {
            base::fail(ErrorCode::invalid_filter,
                       "{}: 'derive', 'require' or a trait uses '{}', which is not known yet; they "
                       "can use the inputs' sizes, and what was derived earlier",
                       filter_.name, entry->name);
        }
    }
}

}  // namespace polyglaze::image
