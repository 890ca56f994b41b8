#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace polyglaze::test {

/// A random function `uint diverge(uint x)`, with subgroup operations inside branches, switches and
/// loops that lanes leave by `break`, `continue` and `return`. It exists twice: as GLSL, and as a
/// simulation of one subgroup on the host.
class DivergentProgram {
public:
    explicit DivergentProgram(unsigned seed);

    std::string source() const;

    /// The function's result for each invocation of a subgroup, in the order of their lanes.
    std::vector<std::uint32_t> evaluate(const std::vector<std::uint32_t>& inputs) const;

private:
    struct Lane;
    using Lanes = std::vector<Lane*>;

    /// Statements, and a function that runs them for lanes that enter them together.
    struct Code {
        std::string glsl;
        std::function<void(const Lanes&)> run;
    };

    /// Where code lies.
    struct Place {
        int depth = 0;
        bool is_in_loop = false;
    };

    Code sequence(Place place);
    Code statement(Place place);
    Code operation();
    Code jump(Place place);
    Code branch(Place place);
    Code choice(Place place);
    Code loop(Place place);

    std::mt19937 random_;
    Code body_;
};

}  // namespace polyglaze::test
