#include "image/graph/apply/formula_recorder.hpp"

#include "compiler/passes/conversions.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/trivial_phis.hpp"

namespace polyglaze::image {

FormulaRecorder::FormulaRecorder()
    : variables_(builder_.add_array({ir::Space::uniform, "variables", ir::Scalar::i32})),
      outputs_(builder_.add_array({ir::Space::buffer, "outputs", ir::Scalar::i64})),
      assumptions_hold_(builder_.constant(ir::Scalar::boolean, 1)) {}

Formulas FormulaRecorder::add_variable(std::size_t numbers) {
    const auto next_word = [&] {
        const std::uint64_t index = builder_.program().arrays[variables_].length++;
        return builder_.load(variables_, builder_.integer(index), 1)[0];
    };
    recording_.variable_numbers += numbers;
    Formulas formulas{this};
    for (std::size_t index = 0; index < numbers; ++index) {
        const ir::Value low = next_word();
        const ir::Value high = next_word();
        formulas.doubles.push_back(
            builder_.convert(ir::Op::double_from_words, ir::Scalar::f64, {low, high}));
    }
    return formulas;
}

ir::Value FormulaRecorder::formula_of(const Numbers& numbers, std::size_t index) {
    return numbers.vary() ? numbers.formulas.doubles[index]
                          : builder_.constant(ir::Scalar::f64, ir::bits_of(numbers.values[index]));
}

ir::Value FormulaRecorder::word_of(NumberType type, ir::Value number) {
    if (type == NumberType::real) {
        const ir::Value single = builder_.convert(ir::Op::convert_float, ir::Scalar::f32, {number});
        return builder_.convert(ir::Op::bitcast, ir::Scalar::i32, {single});
    }
    const ir::Op op = type == NumberType::integer ? ir::Op::to_signed : ir::Op::to_unsigned;
    return builder_.convert(op, ir::Scalar::i32, {number});
}

void FormulaRecorder::assume_unchanged(const Numbers& numbers) {
    for (std::size_t index = 0; index < numbers.values.size(); ++index) {
        const ir::Value present =
            builder_.constant(ir::Scalar::f64, ir::bits_of(numbers.values[index]));
        const ir::Value is_same =
            builder_.compare(ir::Op::equal, formula_of(numbers, index), present);
        assumptions_hold_ = builder_.compute(ir::Op::bit_and, {assumptions_hold_, is_same});
    }
}

void FormulaRecorder::assume_comparison(ir::Value number, double limit, bool does) {
    const ir::Value bound = builder_.constant(ir::Scalar::f64, ir::bits_of(limit));
    const ir::Value exceeds = builder_.compare(ir::Op::less, bound, number);
    const ir::Value is_same = does ? exceeds : builder_.logical_not(exceeds);
    assumptions_hold_ = builder_.compute(ir::Op::bit_and, {assumptions_hold_, is_same});
}

void FormulaRecorder::record_argument(const Parameter& parameter, const Numbers& numbers) {
    const Parameter limits{.number_type = parameter.number_type,
                           .minimum = parameter.minimum,
                           .maximum = parameter.maximum};
    for (const ir::Value number : numbers.formulas.doubles) {
        if (!builder_.known(number)) {
            recording_.arguments.push_back({output_for(number), limits});
        }
    }
}

void FormulaRecorder::record_uniforms(const NodePtr& node, const ir::Values& words) {
    for (std::uint32_t index = 0; index < words.size(); ++index) {
        if (!builder_.known(words[index])) {
            recording_.words.push_back({node, index, output_for(words[index])});
        }
    }
}

void FormulaRecorder::record_footprint(const NodePtr& node, std::uint32_t input,
                                       const Numbers& numbers) {
    const compiler::Stage& stage = *std::get<StageCall>(node->operation).stage;
    Recording::EdgeFootprint& footprint = recording_.footprints.emplace_back(
        Recording::EdgeFootprint{node, input, stage.inputs[input], node->size});
    for (const ir::Value number : numbers.formulas.doubles) {
        footprint.outputs.push_back(output_for(number));
    }
}

Recording FormulaRecorder::finish() {
    recording_.assumptions_hold =
        output_for(builder_.select(assumptions_hold_, builder_.integer(1), builder_.integer(0)));
    recording_.program = std::move(builder_.program());
    // Every argument and uniform on the way has been converted to a double, or to a word, and back.
    ir::remove_trivial_phis(recording_.program);
    ir::cancel_conversions(recording_.program);
    ir::remove_dead_code(recording_.program);
    return std::move(recording_);
}

/// `value` is a double or a 32-bit integer.
Recording::Output FormulaRecorder::output_for(ir::Value value) {
    const auto [entry, is_new] = output_of_.try_emplace(value, output_of_.size());
    if (is_new) {
        const bool is_double = builder_.type(value) == ir::Scalar::f64;
        const ir::Op op = is_double ? ir::Op::bitcast : ir::Op::convert_unsigned;
        builder_.store(outputs_, builder_.integer(entry->second),
                       {builder_.convert(op, ir::Scalar::i64, {value})});
    }
    return entry->second;
}

}  // namespace polyglaze::image
