#pragma once

#include <map>
#include <string>

#include "compiler/frontend/spirv/words.hpp"

// The calls into SPIRV-Tools.

namespace polyglaze::spirv {

/// Inlines every call, turns variables into SSA values where it can, and drops what is unused.
/// It leaves arithmetic as it was written. Raises `limit_exceeded` if the result would be too long.
Words inline_and_simplify(const Words& module);

/// The validator's messages. Empty for a valid module.
std::string validation_errors(const Words& module);

/// Turns specialization constants into plain ones. `values` has the bits for some ids, and the
/// other constants keep their defaults.
Words specialize(const Words& module, const std::map<std::uint32_t, Words>& values);

/// The name of a capability, such as "Int64".
std::string capability_name(std::uint32_t capability);

std::string disassemble(const Words& module);

}  // namespace polyglaze::spirv
