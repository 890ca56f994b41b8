#pragma once

#include <functional>
#include <string>

#include "compiler/backends/opencl/syntax.hpp"

namespace polyglaze::compiler {

/// Writes what only a vectorized program needs: its helper functions, and its loads and stores.
class OpenClVectors {
public:
    explicit OpenClVectors(const ir::Program& program) : program_(program), syntax_(program) {}

    /// The macros through which vectors.cl learns the vector width.
    std::string width_macros() const;

    /// `memory` is a pointer to the array's first scalar, in the address space `space`.
    std::string load(const ir::Statement& statement, std::string_view memory,
                     std::string_view space) const;
    std::string store(const ir::Statement& statement, std::string_view memory,
                      std::string_view space) const;

private:
    std::string for_each_lane(const std::function<std::string(std::size_t)>& write_lane) const;
    std::string shuffle(std::string_view type,
                        const std::function<std::size_t(std::size_t)>& source_of) const;

    const ir::Program& program_;
    OpenClSyntax syntax_;
};

}  // namespace polyglaze::compiler
