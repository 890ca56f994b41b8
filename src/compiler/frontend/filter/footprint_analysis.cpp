#include "compiler/frontend/filter/footprint_analysis.hpp"

#include <optional>

#include "compiler/frontend/filter/expressions.hpp"

namespace polyglaze::compiler {
namespace {

/// For each component of an expression, its value if that is the same for all arguments. The
/// expression is built with unknown uniforms, to see what folds to a constant.
std::vector<std::optional<ir::Bits>> constant_components(const Expressions& expressions,
                                                         ExpressionId expression,
                                                         std::uint32_t uniform_words) {
    ir::Builder builder;
    const std::uint32_t array =
        builder.add_array({ir::Space::uniform, "words", ir::Scalar::i32, uniform_words});
    ir::Values words;
    for (std::uint32_t word = 0; word < uniform_words; ++word) {
        words.push_back(builder.load(array, builder.integer(word), 1)[0]);
    }
    std::vector<std::optional<ir::Bits>> components;
    for (const ir::Value component : expressions.build(expression, words, builder)) {
        components.push_back(builder.known(component));
    }
    return components;
}

}  // namespace

void analyze_footprints(FilterDescription& filter) {
    std::optional<Expressions> expressions;
    for (Step& step : filter.steps) {
        for (StageInput& input : step.stage.inputs) {
            if (input.reach_x == no_expression) {
                continue;
            }
            if (!expressions) {
                expressions.emplace(filter.expressions, filter.uniforms);
            }
            if (input.map == no_expression) {
                const auto is_constant = [&](ExpressionId reach) {
                    return constant_components(*expressions, reach, filter.uniforms.words())
                        .front()
                        .has_value();
                };
                input.has_constant_reach = is_constant(input.reach_x) && is_constant(input.reach_y);
                continue;
            }
            // The matrix has three columns of three. An axis may mix if its entry off the diagonal
            // varies, unless that on the diagonal is always 0, as for a quarter turn.
            const auto matrix =
                constant_components(*expressions, input.map, filter.uniforms.words());
            input.map_may_mix = {!matrix.at(3) && matrix.at(0) != 0,
                                 !matrix.at(1) && matrix.at(4) != 0};
        }
    }
}

}  // namespace polyglaze::compiler
