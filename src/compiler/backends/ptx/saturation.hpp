#pragma once

#include <optional>

#include "compiler/backends/ptx/function.hpp"
#include "compiler/ir/def_use.hpp"

namespace polyglaze::compiler::ptx {

/// Recognizes a clamp of a float to 0..1, which costs nothing as a part of the sum or the product
/// before it. The assembler removes the instructions that this leaves unused.
class Saturation {
public:
    Saturation(const ir::Program& program, const ir::DefUse& def_use, Function& out)
        : program_(program), def_use_(def_use), out_(out) {}

    /// If the computation ends such a clamp, appends its instructions and returns their result.
    std::optional<Operand> write(const ir::Statement& computation);

private:
    const ir::Statement* private_computation(ir::Value value) const;
    bool has_bound(const ir::Statement& computation, ir::Op op, float bound) const;
    bool saturates_freely(ir::Value value) const;
    Operand saturated(ir::Value value);

    const ir::Program& program_;
    const ir::DefUse& def_use_;
    Function& out_;
};

}  // namespace polyglaze::compiler::ptx
