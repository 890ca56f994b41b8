#include "base/shared_library.hpp"

#include <dlfcn.h>

#include "polyglaze/error.hpp"

namespace polyglaze::base {

SharedLibrary::SharedLibrary(const std::string& name) {
    void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (handle == nullptr) {
        throw Error(ErrorCode::io, dlerror());  // NOLINT(concurrency-mt-unsafe): thread-local
    }
    handle_.reset(handle, dlclose);
}

std::optional<SharedLibrary> SharedLibrary::if_loaded(const std::string& name) {
    void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    if (handle == nullptr) {
        return std::nullopt;
    }
    SharedLibrary library;
    library.handle_.reset(handle, dlclose);
    return library;
}

void* SharedLibrary::address_of(const char* symbol) const {
    return dlsym(handle_.get(), symbol);
}

}  // namespace polyglaze::base
