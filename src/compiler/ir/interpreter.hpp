#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/program.hpp"

// Runs one invocation of a scalar program on the host. It is for computing a few numbers, such as a
// filter's reach, and raises `limit_exceeded` for a long computation.

namespace polyglaze::ir {

/// Gives a uniform's components by its name. Any that it lacks are zero.
using UniformSource = std::function<std::span<const std::uint32_t>(const std::string&)>;

/// Keeps its working memory, so that running the program again allocates nothing.
class Interpreter {
public:
    /// The program must outlive the interpreter.
    explicit Interpreter(const Program& program);

    /// Returns what the program stores in its one buffer. That is valid until the next run.
    std::span<const Bits> run(const UniformSource& uniforms);

private:
    using Label = std::optional<std::uint32_t>;

    // These return the label of a jump that leaves the statements.
    Label execute(const Statements& statements);
    Label execute(const Statement& statement);

    void execute_iterations(const Statement& parallel_loop);
    void compute(const Statement& statement);
    void load(const Statement& statement);
    void store(const Statement& statement);
    Bits& cell(std::uint32_t array, std::size_t index);

    const Program& program_;
    const UniformSource* uniforms_ = nullptr;  // During a run.
    std::vector<Bits> values_;
    std::vector<std::vector<Bits>> local_arrays_;  // By the array's index.
    std::vector<Bits> output_;
    std::uint64_t steps_ = 0;
};

/// Runs a program once.
std::vector<Bits> interpret(const Program& program, const UniformSource& uniforms);

}  // namespace polyglaze::ir
