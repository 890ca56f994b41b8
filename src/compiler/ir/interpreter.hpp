#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Gives a uniform's components by its name.
using UniformSource = std::function<std::span<const std::uint32_t>(const std::string&)>;

/// Runs one invocation of a program on the host, and returns what it stored in its one buffer.
/// It is for a few numbers, and raises `limit_exceeded` for a long computation.
std::vector<Bits> interpret(const Program& program, const UniformSource& uniforms);

}  // namespace polyglaze::ir
