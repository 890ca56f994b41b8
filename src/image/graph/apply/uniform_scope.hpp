#pragma once

#include <string_view>
#include <vector>

#include "image/graph/apply/formula_recorder.hpp"
#include "image/graph/filter.hpp"

namespace polyglaze::image {

/// The values of a filter's uniforms while it is being applied, and the expressions of its pragmas
/// over them. A uniform is zero until it is set. Once one is set to numbers that vary, everything
/// computed here has formulas too.
class UniformScope {
public:
    explicit UniformScope(const Filter& filter);

    /// Sets a uniform's first components.
    void set(std::string_view name, NumberType type, const Numbers& numbers);

    const compiler::UniformWords& words() const { return words_; }

    /// Records how the uniforms of a node that was made from `words` follow from the variables.
    void record_uniforms_of(const NodePtr& node) const;

    /// What an expression may depend on.
    enum class Uses {
        any_uniform,
        set_uniforms,  ///< Depending on one that has not been set raises `invalid_filter`.
    };

    /// Returns the components of an expression's value.
    Numbers evaluate(compiler::ExpressionId expression, Uses uses = Uses::any_uniform);

    /// The same for a value that decides the graph's structure.
    std::vector<double> evaluate_for_structure(compiler::ExpressionId expression,
                                               Uses uses = Uses::any_uniform);

private:
    void start_recording(FormulaRecorder& recorder);
    void require_only_set_uniforms(compiler::ExpressionId expression,
                                   const std::vector<double>& value);

    const Filter& filter_;
    compiler::ExpressionEvaluator evaluator_;
    compiler::UniformWords words_;
    std::vector<const compiler::UniformLayout::Entry*> unset_;
    FormulaRecorder* recorder_ = nullptr;
    ir::Values word_formulas_;  // One for each word, if there is a recorder.
};

}  // namespace polyglaze::image
