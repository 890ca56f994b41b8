#pragma once

#include <string_view>

#include "compiler/frontend/spirv/module.hpp"

// Brings a user's SPIR-V module into the form that lowering expects.

namespace polyglaze::spirv {

/// Drops every entry point but the compute shader of that name, or the only one if the name is
/// empty. Raises `invalid_argument` if there is no such entry point.
void choose_entry_point(Module& module, std::string_view name);

/// Rewrites the constructs that only other compilers than glslang emit, so that lowering needs to
/// know only one form: copies of memory and of pointers, initializers, and line numbers.
void normalize(Module& module);

}  // namespace polyglaze::spirv
