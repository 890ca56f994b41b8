#pragma once

#include <string>
#include <string_view>

#include "compiler/frontend/spirv/words.hpp"

// The calls into glslang, which compiles GLSL to SPIR-V and is initialized by the first of them.
// Mistakes in a source raise `invalid_filter`, as "NAME:LINE: message".

namespace polyglaze::compiler {

/// What becomes of the functions that `main` never calls.
enum class Uncalled { drop, keep };

/// Expands macros, and checks that the source is within the limits of guard/.
std::string preprocess_glsl(const std::string& source, std::string_view name);

/// Compiles a compute shader in OpenGL's dialect. Any user's text in it must have passed
/// `preprocess_glsl`.
spirv::Words compile_glsl(const std::string& source, std::string_view name, Uncalled functions);

/// Checks and compiles a user's compute shader, in OpenGL's dialect or in Vulkan's.
spirv::Words compile_compute_shader(const std::string& source, std::string_view name);

}  // namespace polyglaze::compiler
