#pragma once

#include <string>
#include <string_view>
#include <vector>

// Loads libpolyglaze-native.so on first need, and has it compile LLVM IR.

namespace polyglaze::native {

/// Whether the library is installed. This does not load it.
bool has_compiler();

/// A kernel's text may hold several modules, each of which starts with its target triple.
std::vector<std::string_view> split_into_modules(std::string_view llvm_ir);

/// Returns an object file for each module, using several threads. Raises `out_of_memory`,
/// `build_failed`, or `unsupported` if the library cannot be loaded.
std::vector<std::string> compile_modules(std::string_view llvm_ir);

}  // namespace polyglaze::native
