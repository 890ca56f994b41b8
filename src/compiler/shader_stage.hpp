#pragma once

#include <cstdint>

namespace polyglaze::compiler {

enum class ShaderStage : std::uint8_t { compute, fragment };

}  // namespace polyglaze::compiler
