#include "compiler/ir/interpreter.hpp"

#include <map>

#include "compiler/ir/evaluate.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

constexpr std::uint64_t max_steps = 20'000'000;

class Interpreter {
public:
    Interpreter(const Program& program, const UniformSource& uniforms)
        : program_(program), uniforms_(uniforms), values_(program.values.size()) {}

    /// Returns the label of a jump that leaves `statements`.
    std::optional<std::uint32_t> run(const Statements& statements) {
        compiler::require_within(steps_ += statements.size() + 1, max_steps,
                                 "steps in an expression");
        for (const Statement& statement : statements) {
            if (const auto label = run(statement)) {
                return label;
            }
        }
        return std::nullopt;
    }

    std::vector<Bits> take_output() { return std::move(output_); }

private:
    Bits read(Value value) const {
        return program_.values[value].constant.value_or(values_[value]);
    }

    std::optional<std::uint32_t> run(const Statement& statement) {
        std::optional<std::uint32_t> label;
        switch (statement.kind) {
            case Kind::compute: compute(statement); break;
            case Kind::load: load(statement); break;
            case Kind::store: store(statement); break;
            case Kind::atomic:  // No filter has these.
            case Kind::fence:
            case Kind::vector_load:
            case Kind::vector_store:
            case Kind::barrier: break;
            case Kind::jump: return statement.target;
            case Kind::branch:
                return run(read(statement.operands[0]) != 0 ? statement.body : statement.otherwise);
            case Kind::block:
                label = run(statement.body);
                return label == statement.target ? std::nullopt : label;
            case Kind::loop:
                while (!label || label == statement.target) {
                    label = run(statement.body);
                }
                break;
        }
        return label;
    }

    void compute(const Statement& statement) {
        std::array<Bits, 3> operands{};
        for (std::size_t i = 0; i < statement.operands.size(); ++i) {
            operands.at(i) = read(statement.operands[i]);
        }
        const Value result = statement.results[0];
        values_[result] = evaluate(statement.op, program_.values[result].type,
                                   program_.values[statement.operands[0]].type, operands);
    }

    void load(const Statement& statement) {
        const Array& array = program_.arrays[statement.target];
        std::size_t index = read(statement.operands[0]) * statement.results.size();
        for (const Value result : statement.results) {
            if (array.space == Space::uniform) {
                const std::span<const std::uint32_t> components = uniforms_(array.name);
                values_[result] = index < components.size() ? components[index] : 0;
            } else {
                values_[result] = array.space == Space::constant ? array.contents.at(index)
                                                                 : cell(statement.target, index);
            }
            ++index;
        }
    }

    void store(const Statement& statement) {
        const auto scalars = std::span(statement.operands).subspan(1);
        std::size_t index = read(statement.operands[0]) * scalars.size();
        for (const Value scalar : scalars) {
            cell(statement.target, index++) = read(scalar);
        }
    }

    Bits& cell(std::uint32_t array, std::size_t index) {
        const bool is_output = program_.arrays[array].space == Space::buffer;
        std::vector<Bits>& cells = is_output ? output_ : memory_[array];
        cells.resize(std::max(cells.size(), index + 1));
        return cells[index];
    }

    const Program& program_;
    const UniformSource& uniforms_;
    std::vector<Bits> values_;
    std::map<std::uint32_t, std::vector<Bits>> memory_;  // By array.
    std::vector<Bits> output_;
    std::uint64_t steps_ = 0;
};

}  // namespace

std::vector<Bits> interpret(const Program& program, const UniformSource& uniforms) {
    Interpreter interpreter(program, uniforms);
    interpreter.run(program.body);
    return interpreter.take_output();
}

}  // namespace polyglaze::ir
