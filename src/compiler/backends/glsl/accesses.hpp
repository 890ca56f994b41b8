#pragma once

#include <string>

#include "compiler/backends/glsl/arrays.hpp"

namespace polyglaze::compiler {

/// Writes the statements that read and write a program's arrays, wherever those have been put.
class GlslAccesses {
public:
    GlslAccesses(const ir::Program& program, const GlslArrays& arrays, const GlslTarget& target)
        : program_(program), arrays_(arrays), target_(target), syntax_(program, target) {}

    std::string load(const ir::Statement& statement) const;
    std::string store(const ir::Statement& statement) const;
    std::string atomic(const ir::Statement& statement) const;

private:
    std::string element(const ir::Statement& access, std::size_t count) const;
    std::string component(const ir::Statement& access, std::size_t count, std::size_t which) const;
    std::string uniform(const ir::Statement& load) const;
    std::string run_of(const ir::Statement& load) const;
    bool is_search(const ir::Statement& access) const;

    const ir::Program& program_;
    const GlslArrays& arrays_;
    GlslTarget target_;
    GlslSyntax syntax_;
};

}  // namespace polyglaze::compiler
