#pragma once

#include <cstddef>
#include <cstdint>

// The interface of libpolyglaze-native.so, which holds LLVM and exports one function. The library
// starts no thread and calls nothing of libpolyglaze.

namespace polyglaze::native {

enum class CompileStatus : std::uint8_t { compiled, failed, out_of_memory };

/// Takes the object file, or the message of a failure. It may raise `std::bad_alloc`.
using ReceiveBytes = void (*)(void* receiver, const char* bytes, std::size_t size);

/// Compiles a module of LLVM IR, given as text, to a position-independent ELF object file that is
/// tuned for the host's CPU. Several threads may call it at once. It needs a large stack.
using CompileFunction = CompileStatus (*)(const char* text, std::size_t size, ReceiveBytes receive,
                                          void* receiver);

inline constexpr const char* compile_symbol = "polyglaze_native_compile";

}  // namespace polyglaze::native
