#pragma once

#include <functional>
#include <string>

#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// The wide statements of a program, in OpenCL C's vectors of 16. A wide boolean is an `int16` of 0
/// and -1.
class OpenClVectors {
public:
    using Namer = std::function<std::string(ir::Value)>;

    OpenClVectors(const ir::Program& program, Namer name)
        : program_(program), name_(std::move(name)) {}

    static std::string type(ir::Scalar scalar);

    /// For a statement with a wide result or operand.
    std::string expression(const ir::Statement& statement) const;

    /// `memory` points to the array's first scalar, in the address space `space`.
    std::string load(const ir::Statement& statement, std::string_view memory,
                     std::string_view space) const;
    std::string store(const ir::Statement& statement, std::string_view memory,
                      std::string_view space) const;

private:
    std::string wide(ir::Value value) const;
    std::string selection(const ir::Statement& statement) const;

    const ir::Program& program_;
    Namer name_;
};

}  // namespace polyglaze::compiler
