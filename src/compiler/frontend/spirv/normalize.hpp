#pragma once

#include <string_view>

#include "compiler/frontend/spirv/module.hpp"

namespace polyglaze::spirv {

/// Drops every entry point but the compute shader of that name, or the only one if the name is
/// empty. Raises `invalid_argument` if there is no such.
void choose_entry_point(Module& module, std::string_view name);

/// Respells what other producers than glslang write, so that lowering need know only one form:
/// copies of memory and of pointers, initializers, and line numbers.
void normalize(Module& module);

}  // namespace polyglaze::spirv
