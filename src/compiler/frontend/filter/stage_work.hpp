#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "compiler/ir/program.hpp"

// Estimates how many operations a stage takes for one pixel. The estimate sizes tiles and launches
// until their time has been measured, and never affects a result.

namespace polyglaze::compiler {

struct StageWork {
    /// A component of one of the filter's uniforms.
    struct Uniform {
        std::uint32_t word = 0;
        bool is_float = false;

        static auto fields(auto& self) { return std::tie(self.word, self.is_float); }
    };

    /// A constant times some uniforms.
    struct Product {
        double constant = 1;
        std::vector<Uniform> uniforms = {};

        static auto fields(auto& self) { return std::tie(self.constant, self.uniforms); }
    };

    /// A loop is taken to repeat as often as the largest number that its exits depend on.
    struct Loop {
        std::uint64_t operations = 0;  ///< Of one iteration, without those of its inner loops.
        std::vector<Product> bounds = {};
        std::uint32_t descendants = 0;  ///< The loops inside it, which follow it in the list.

        static auto fields(auto& self) {
            return std::tie(self.operations, self.bounds, self.descendants);
        }
    };

    static StageWork of(const ir::Program& program);

    double operations_with(std::span<const std::uint32_t> uniforms) const;

    /// The first stands for the whole stage, and runs once.
    std::vector<Loop> loops;

    static auto fields(auto& self) { return std::tie(self.loops); }
};

}  // namespace polyglaze::compiler
