#include "os/command/exec.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>

#include "os/posix/argument_vector.hpp"

namespace polyglaze::os {

void set_environment(const char* name, const std::string& value) {
    if (setenv(name, value.c_str(), 1) != 0) {  // NOLINT(concurrency-mt-unsafe): see the header
        throw std::bad_alloc();
    }
}

std::filesystem::path module_file(const void* address) {
    Dl_info info{.dli_fname = ""};
    dladdr(address, &info);
    return std::filesystem::canonical(info.dli_fname);
}

std::error_code replace_process(std::vector<std::string> command) {
    const std::vector<char*> arguments = argument_vector(command);
    execvp(arguments.front(), arguments.data());
    return {errno, std::generic_category()};
}

}  // namespace polyglaze::os
