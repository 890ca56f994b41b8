#include "drivers/native/code/compiler.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <optional>

#include "base/async.hpp"
#include "base/fail.hpp"
#include "drivers/native/llvm/library.hpp"
#include "drivers/native/thread_pool.hpp"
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

std::vector<std::string_view> split_into_modules(std::string_view llvm_ir) {
    std::vector<std::string_view> modules;
    while (!llvm_ir.empty()) {
        modules.push_back(llvm_ir.substr(0, llvm_ir.find("target triple = ", 1)));
        llvm_ir.remove_prefix(modules.back().size());
    }
    return modules;
}

std::vector<std::string> compile_modules(std::string_view llvm_ir) {
    std::vector<std::string_view> modules = split_into_modules(llvm_ir);
    std::ranges::stable_sort(modules, std::greater(), &std::string_view::size);
    std::vector<std::string> objects(modules.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        os::with_large_stack([&] {
            for (std::size_t index = next++; index < modules.size(); index = next++) {
                objects[index] = compile_module(modules[index]);
            }
        });
    };
    const std::size_t threads =
        std::min<std::size_t>(modules.size(), ThreadPool::of_process().thread_limit());
    std::vector<std::future<void>> helpers;
    try {
        while (helpers.size() + 1 < threads) {
            helpers.push_back(base::start_async(work));
        }
    } catch (const Error&) {
        // The modules are compiled by the threads that there are.
    }
    work();
    std::ranges::for_each(helpers, &std::future<void>::get);
    return objects;
}

}  // namespace polyglaze::native
