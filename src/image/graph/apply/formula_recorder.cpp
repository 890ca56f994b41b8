#include "image/graph/apply/formula_recorder.hpp"

#include "compiler/passes/dead_code.hpp"

namespace polyglaze::image {

FormulaRecorder::FormulaRecorder()
    : variables_(builder_.add_array({ir::Space::uniform, "variables", ir::Scalar::i32})),
      outputs_(builder_.add_array({ir::Space::buffer, "outputs", ir::Scalar::f64})),
      assumptions_hold_(builder_.constant(ir::Scalar::boolean, 1)) {}

Formulas FormulaRecorder::add_variable(std::size_t numbers) {
    const auto next_word = [&] {
        const std::uint64_t index = builder_.program().arrays[variables_].length++;
        return builder_.load(variables_, builder_.integer(index), 1)[0];
    };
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

void FormulaRecorder::record_argument(const Parameter& parameter, const Numbers& numbers) {
    for (const ir::Value number : numbers.formulas.doubles) {
        if (!builder_.known(number)) {
            recording_.arguments.push_back({add_output(number), &parameter});
        }
    }
}

void FormulaRecorder::record_uniforms(const NodePtr& node, const ir::Values& words) {
    for (std::uint32_t index = 0; index < words.size(); ++index) {
        if (!builder_.known(words[index])) {
            const ir::Value number =
                builder_.convert(ir::Op::from_unsigned, ir::Scalar::f64, {words[index]});
            recording_.words.push_back({node, index, add_output(number)});
        }
    }
}

void FormulaRecorder::record_footprint(const NodePtr& node, std::uint32_t input,
                                       const Numbers& numbers) {
    const auto count = static_cast<std::uint32_t>(numbers.values.size());
    recording_.footprints.push_back({node, input, output_count_, count});
    for (const ir::Value number : numbers.formulas.doubles) {
        add_output(number);
    }
}

Recording FormulaRecorder::finish() {
    const auto real = [&](double number) {
        return builder_.constant(ir::Scalar::f64, ir::bits_of(number));
    };
    recording_.assumptions_hold = add_output(builder_.select(assumptions_hold_, real(1), real(0)));
    recording_.program = std::move(builder_.program());
    ir::remove_dead_code(recording_.program);
    return std::move(recording_);
}

Recording::Output FormulaRecorder::add_output(ir::Value number) {
    builder_.store(outputs_, builder_.integer(output_count_), {number});
    return output_count_++;
}

}  // namespace polyglaze::image
