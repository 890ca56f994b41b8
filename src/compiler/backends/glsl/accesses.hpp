#pragma once

#include <string>

#include "compiler/backends/glsl/arrays.hpp"

namespace polyglaze::compiler {

/// Writes a program's loads, stores and atomics, to suit how `GlslArrays` declared each array.
class GlslAccesses {
public:
    GlslAccesses(const ir::Program& program, const GlslArrays& arrays, const GlslDialect& dialect)
        : program_(program), arrays_(arrays), dialect_(dialect), syntax_(program, dialect) {}

    std::string load(const ir::Statement& statement) const;
    std::string store(const ir::Statement& statement) const;
    std::string atomic(const ir::Statement& statement) const;

private:
    std::string element(const ir::Statement& access, std::size_t count) const;
    std::string component(const ir::Statement& access, std::size_t count, std::size_t which) const;
    std::string uniform(const ir::Statement& load) const;
    std::string run_of(const ir::Statement& load) const;
    bool uses_select_chain(const ir::Statement& access) const;

    const ir::Program& program_;
    const GlslArrays& arrays_;
    GlslDialect dialect_;
    GlslSyntax syntax_;
};

}  // namespace polyglaze::compiler
