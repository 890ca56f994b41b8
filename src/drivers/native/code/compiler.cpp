#include "drivers/native/code/compiler.hpp"

#include <filesystem>
#include <optional>

#include "base/fail.hpp"
#include "drivers/native/llvm/library.hpp"
#include "os/large_stack.hpp"
#include "os/shared_library.hpp"

namespace polyglaze::native {
namespace {

constexpr const char* compiler_library = "libpolyglaze-native.so";

/// It lies beside libpolyglaze. A program that has our objects linked in is one folder away.
std::optional<std::filesystem::path> find_compiler() {
    for (const char* folder : {".", "../lib"}) {
        const std::filesystem::path file = os::module_folder() / folder / compiler_library;
        if (std::error_code ignored; std::filesystem::exists(file, ignored)) {
            return file.lexically_normal();
        }
    }
    return std::nullopt;
}

CompileFunction load_compiler() {
    const std::optional<std::filesystem::path> file = find_compiler();
    if (!file) {
        base::fail(ErrorCode::unsupported, "{} is not installed", compiler_library);
    }
    try {
        if (const auto compile = os::SharedLibrary(*file).find<CompileFunction>(compile_symbol)) {
            return compile;
        }
    } catch (const Error& error) {
        const std::string_view reason = error.what();
        const bool lacks_memory = reason.find("failed to map") != std::string_view::npos ||
                                  reason.find("annot allocate") != std::string_view::npos;
        base::fail(lacks_memory ? ErrorCode::out_of_memory : ErrorCode::unsupported,
                   "cannot load the compiler: {}", reason);
    }
    base::fail(ErrorCode::unsupported, "{} is not Polyglaze's compiler", file->string());
}

std::string compile_module(std::string_view text) {
    const auto receive = [](void* receiver, const char* bytes, std::size_t size) {
        static_cast<std::string*>(receiver)->assign(bytes, size);
    };
    std::string output;
    switch (load_compiler()(text.data(), text.size(), receive, &output)) {
        case CompileStatus::compiled: return output;
        case CompileStatus::out_of_memory:
            base::fail(ErrorCode::out_of_memory, "the compiler has run out of memory");
        default: base::fail(ErrorCode::build_failed, "LLVM cannot compile the kernel: {}", output);
    }
}

}  // namespace

bool has_compiler() {
    return find_compiler().has_value();
}

std::vector<std::string> compile_modules(std::string_view llvm_ir) {
    return {os::with_large_stack([&] { return compile_module(llvm_ir); })};
}

}  // namespace polyglaze::native
