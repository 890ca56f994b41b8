#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/filter/description.hpp"
#include "compiler/frontend/filter/pragmas.hpp"

// The first step in describing a filter: interpreting its pragmas.

namespace polyglaze::compiler {

/// GLSL from a pragma, to be evaluated on the host.
struct PragmaExpression {
    std::string text;
    int line = 0;
};

/// What a filter's pragmas say, before its code has been looked at.
struct Outline {
    struct Range {
        std::string parameter;
        int line = 0;
        ExpressionId minimum = no_expression;
        ExpressionId maximum = no_expression;
    };

    struct Choices {
        std::string parameter;
        int line = 0;
        std::vector<std::string> names;
    };

    struct Optional {
        std::string parameter;
        int line = 0;
    };

    struct Derivation {
        std::string uniform;
        PragmaExpression value;
    };

    /// The description so far: the traits, and the steps without their code. A file with no `stage`
    /// gets one unnamed stage at the end, whether or not it has a function for it.
    FilterDescription filter;
    std::vector<Range> ranges;
    std::vector<Choices> choices;
    std::vector<Optional> optionals;
    std::vector<Derivation> derivations;
    std::vector<PragmaExpression> expressions;  ///< By `ExpressionId`.

    ExpressionId add_expression(std::string text, int line);
};

Outline outline_filter(const FilterSource& source);

}  // namespace polyglaze::compiler
