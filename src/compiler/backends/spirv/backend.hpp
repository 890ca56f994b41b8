#pragma once

#include "compiler/backends/backend.hpp"

namespace polyglaze::compiler {

/// Writes SPIR-V compute shaders for Vulkan 1.2.
const Backend& spirv_backend();

}  // namespace polyglaze::compiler
