#pragma once

#include <map>
#include <string>

#include "compiler/frontend/spirv/words.hpp"

// The calls into SPIRV-Tools.

namespace polyglaze::spirv {

/// Joins modules by their linkage decorations.
Words link(const std::vector<Words>& modules);

/// Inlines every call, turns variables into SSA values where it can, and drops what is unused.
/// It leaves arithmetic as it was written.
Words inline_and_simplify(const Words& module);

/// The validator's complaint, or nothing for a valid module.
std::string faults_in(const Words& module);

/// Turns specialization constants into plain ones: with these bits by id, or else their defaults.
Words specialize(const Words& module, const std::map<std::uint32_t, Words>& values);

/// Such as "Int64".
std::string capability_name(std::uint32_t capability);

std::string disassemble(const Words& module);

/// Raises `limit_exceeded` otherwise. It inlines nothing, and so is quick.
void require_small_when_inlined(const Words& module);

}  // namespace polyglaze::spirv
