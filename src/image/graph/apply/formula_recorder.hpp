#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/ir/builder.hpp"
#include "image/graph/graph.hpp"

// Applying a filter computes its uniforms, reaches and maps from its arguments. For a prepared
// pipeline, and for a filter that is applied often, those computations are also recorded, as
// formulas in the IR. A new value of a variable can then be written into the graph without applying
// the filters again.
//
// Whatever decided the graph's structure, such as a condition or a size, is recorded as an
// assumption. The formulas are valid only for values under which all assumptions hold.

namespace polyglaze::image {

class FormulaRecorder;

/// How some numbers follow from the variables. Empty for numbers that are fixed.
struct Formulas {
    FormulaRecorder* recorder = nullptr;
    ir::Values doubles;  ///< One for each number, in the recorder's program.
};

/// The components of an argument, or of an expression's value.
struct Numbers {
    std::vector<double> values;
    Formulas formulas = {};

    bool vary() const { return formulas.recorder != nullptr; }
};

/// What has been recorded.
struct Recording {
    /// An index into the 64-bit words that the program stores. Each has the bits of a double,
    /// unless it is said to be an integer.
    using Output = std::uint32_t;

    /// A number that is passed to a filter's parameter, and must be valid for it.
    struct Argument {
        Output output = 0;
        Parameter limits;  ///< The type of number and the range of that parameter.
    };

    struct UniformWord {
        NodePtr node;
        std::uint32_t index = 0;
        Output output = 0;  ///< An integer.
    };

    struct EdgeFootprint {
        NodePtr node;
        std::uint32_t input = 0;
        compiler::StageInput declaration;
        Size result_size;
        std::vector<Output> outputs;  ///< The reach on each axis, then the numbers of any map.
    };

    /// Its one uniform holds the variables' numbers in the order of `add_variable`, each as the two
    /// words of a double.
    ir::Program program;
    std::size_t variable_numbers = 0;

    Output assumptions_hold = 0;  ///< An integer: 1 or 0.
    std::vector<Argument> arguments;
    std::vector<UniformWord> words;
    std::vector<EdgeFootprint> footprints;
};

class FormulaRecorder {
public:
    FormulaRecorder();

    ir::Builder& builder() { return builder_; }

    /// Returns the formulas that read the numbers of one more variable.
    Formulas add_variable(std::size_t numbers);

    /// The formula for one of the numbers, which is a constant if they are fixed.
    ir::Value formula_of(const Numbers& numbers, std::size_t index);

    /// The formula for a uniform's word, given the one for its number.
    ir::Value word_of(NumberType type, ir::Value number);

    /// Records that the graph's structure depends on these numbers keeping their values.
    void assume_unchanged(const Numbers& numbers);

    /// Records that the structure depends on whether a number exceeds a limit, as it now `does`.
    void assume_comparison(ir::Value number, double limit, bool does);

    void record_argument(const Parameter& parameter, const Numbers& numbers);

    void record_uniforms(const NodePtr& node, const ir::Values& words);

    /// `numbers` are as in `Recording::EdgeFootprint`.
    void record_footprint(const NodePtr& node, std::uint32_t input, const Numbers& numbers);

    /// Ends the recording.
    Recording finish();

private:
    Recording::Output output_for(ir::Value value);

    ir::Builder builder_;
    std::uint32_t variables_;  // An array of the program.
    std::uint32_t outputs_;    // Likewise.
    std::map<ir::Value, Recording::Output> output_of_;
    ir::Value assumptions_hold_;
    Recording recording_;
};

}  // namespace polyglaze::image
