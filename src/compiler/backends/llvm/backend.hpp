#pragma once

#include "compiler/backends/backend.hpp"

namespace polyglaze::compiler {

/// Writes LLVM IR as text, for the native device. It uses no part of LLVM itself.
const Backend& llvm_backend();

}  // namespace polyglaze::compiler
