#pragma once

#include <string>
#include <string_view>

#include "compiler/frontend/spirv/words.hpp"
#include "compiler/shader_stage.hpp"

// The calls into glslang, which starts on the first of them. Sources are shaders in the
// OpenGL dialect. Mistakes raise `invalid_filter`, as "NAME:LINE: message".

namespace polyglaze::compiler {

enum class Uncalled { drop, keep };

std::string preprocess_glsl(const std::string& source, std::string_view name);

spirv::Words compile_glsl(const std::string& source, std::string_view name, Uncalled functions,
                          ShaderStage stage = ShaderStage::compute);

/// A user's compute shader, in the OpenGL dialect or in Vulkan's.
spirv::Words compile_compute_shader(const std::string& source, std::string_view name);

}  // namespace polyglaze::compiler
