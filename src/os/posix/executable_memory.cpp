#include "os/executable_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/fail.hpp"

namespace polyglaze::os {
namespace {

[[noreturn]] void cannot_map_code() {
    const int error = errno;
    base::fail(error == ENOMEM ? ErrorCode::out_of_memory : ErrorCode::unsupported,
               "cannot map memory for generated code: {}", std::generic_category().message(error));
}

}  // namespace

ExecutableMemory::ExecutableMemory(std::string_view code) {
    const std::size_t size = code.size();
    void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) {
        cannot_map_code();
    }
    pages_.reset(static_cast<char*>(address), [size](char* pages) { munmap(pages, size); });
    std::ranges::copy(code, pages_.get());
    if (mprotect(address, size, PROT_READ | PROT_EXEC) != 0) {
        cannot_map_code();
    }
    __builtin___clear_cache(pages_.get(), pages_.get() + size);
}

}  // namespace polyglaze::os
