#include "compiler/ir/interpreter.hpp"

#include "compiler/ir/evaluate.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::ir {
namespace {

constexpr std::uint64_t max_interpreted_steps = 20'000'000;

}  // namespace

Interpreter::Interpreter(const Program& program)
    : program_(program), local_arrays_(program.arrays.size()) {
    values_.reserve(program.values.size());
    for (const ValueInfo& value : program.values) {
        values_.push_back(value.constant.value_or(0));
    }
}

std::span<const Bits> Interpreter::run(const UniformSource& uniforms) {
    uniforms_ = &uniforms;
    steps_ = 0;
    output_.clear();
    for (std::vector<Bits>& cells : local_arrays_) {
        cells.clear();
    }
    execute(program_.body);
    uniforms_ = nullptr;
    return output_;
}

Interpreter::Label Interpreter::execute(const Statements& statements) {
    compiler::require_within(steps_ += statements.size() + 1, max_interpreted_steps,
                             "steps in an expression");
    for (const Statement& statement : statements) {
        // Most statements compute, and a prepared pipeline interprets some for every run.
        if (statement.kind == Statement::Kind::compute) {
            compute(statement);
        } else if (const Label label = execute(statement)) {
            return label;
        }
    }
    return std::nullopt;
}

Interpreter::Label Interpreter::execute(const Statement& statement) {
    using Kind = Statement::Kind;
    Label label;
    switch (statement.kind) {
        case Kind::compute: compute(statement); break;
        case Kind::load: load(statement); break;
        case Kind::store: store(statement); break;
        case Kind::atomic:  // No filter has these.
        case Kind::subgroup:
        case Kind::fence:
        case Kind::vector_load:
        case Kind::vector_store:
        case Kind::barrier: break;
        case Kind::jump: return statement.target;
        case Kind::branch:
            return execute(values_[statement.operands[0]] != 0 ? statement.body
                                                               : statement.otherwise);
        case Kind::block:
            label = execute(statement.body);
            return label == statement.target ? std::nullopt : label;
        case Kind::parallel_loop: execute_iterations(statement); break;
        case Kind::loop:
            while (!label || label == statement.target) {
                label = execute(statement.body);
            }
            break;
    }
    return label;
}

void Interpreter::execute_iterations(const Statement& parallel_loop) {
    const auto bound = [&](std::size_t index) {
        return signed_of(Scalar::i32, values_[parallel_loop.operands[index]]);
    };
    for (std::int64_t index = bound(0), end = bound(1); index < end; ++index) {
        values_[parallel_loop.results[0]] = truncate(Scalar::i32, index);
        execute(parallel_loop.body);
    }
}

inline void Interpreter::compute(const Statement& statement) {
    const Values& operands = statement.operands;
    const Value result = statement.results[0];
    // An operation ignores the operands that it does not have.
    const Value second = operands[operands.size() > 1 ? 1 : 0];
    values_[result] =
        evaluate(statement.op, program_.values[result].type, program_.values[operands[0]].type,
                 {values_[operands[0]], values_[second], values_[operands.back()]});
}

void Interpreter::load(const Statement& statement) {
    const Array& array = program_.arrays[statement.target];
    std::size_t index = values_[statement.operands[0]] * statement.results.size();
    for (const Value result : statement.results) {
        if (array.space == Space::uniform) {
            const std::span<const std::uint32_t> components = (*uniforms_)(array.name);
            values_[result] = index < components.size() ? components[index] : 0;
        } else {
            values_[result] = array.space == Space::constant ? array.contents.at(index)
                                                             : cell(statement.target, index);
        }
        ++index;
    }
}

void Interpreter::store(const Statement& statement) {
    const auto scalars = std::span(statement.operands).subspan(1);
    std::size_t index = values_[statement.operands[0]] * scalars.size();
    for (const Value scalar : scalars) {
        cell(statement.target, index++) = values_[scalar];
    }
}

Bits& Interpreter::cell(std::uint32_t array, std::size_t index) {
    const bool is_output = program_.arrays[array].space == Space::buffer;
    std::vector<Bits>& cells = is_output ? output_ : local_arrays_[array];
    while (cells.size() <= index) {
        cells.push_back(0);
    }
    return cells[index];
}

std::vector<Bits> interpret(const Program& program, const UniformSource& uniforms) {
    Interpreter interpreter(program);
    const std::span<const Bits> output = interpreter.run(uniforms);
    return {output.begin(), output.end()};
}

}  // namespace polyglaze::ir
