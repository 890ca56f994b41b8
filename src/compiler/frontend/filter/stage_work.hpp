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

    /// A way out of a loop. It is taken to come when a counter has covered, in its steps, the
    /// largest number that the condition depends on.
    struct Exit {
        std::vector<Product> bounds;
        Product step;

        static auto fields(auto& self) { return std::tie(self.bounds, self.step); }
    };

    /// A loop is taken to repeat until the last of its exits.
    struct Loop {
        std::uint64_t operations = 0;  ///< Of one iteration, without those of its inner loops.
        std::vector<Exit> exits = {};
        std::uint32_t descendants = 0;  ///< The loops inside it, which follow it in the list.

        static auto fields(auto& self) {
            return std::tie(self.operations, self.exits, self.descendants);
        }
    };

    static StageWork of(const ir::Program& program);

    double operations_with(std::span<const std::uint32_t> uniforms) const;

    /// The first stands for the whole stage, and runs once.
    std::vector<Loop> loops;

    static auto fields(auto& self) { return std::tie(self.loops); }
};

}  // namespace polyglaze::compiler
