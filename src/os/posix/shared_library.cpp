#include "os/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::os {
namespace {

std::filesystem::path find_module_folder() {
    static const char mark = 0;
    Dl_info info{.dli_fname = ""};
    dladdr(&mark, &info);
    std::error_code failure;
    const std::filesystem::path file = std::filesystem::canonical(info.dli_fname, failure);
    // An empty path would stand for the working directory.
    return failure ? "/nonexistent" : file.parent_path();
}

/// Finds the folder early, since the loader's name for the file may be relative and the working
/// directory may change.
[[gnu::constructor]] void find_module_folder_on_loading() {
    module_folder();
}

}  // namespace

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

std::vector<std::string> loaded_libraries() {
    std::vector<std::string> files;
    const auto add = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
    };
    dl_iterate_phdr(add, &files);
    return files;
}

const char* library_index_file() {
    return "/etc/ld.so.cache";
}

std::vector<std::string> library_search_paths(const std::string& library) {
    if (library.find('/') != std::string::npos) {
        return {library};
    }
    std::vector<std::string> files;
    const std::string folders = environment("LD_LIBRARY_PATH").value_or("");
    for (const std::string_view folder : base::split(folders, ':')) {
        files.push_back(std::filesystem::path(folder) / library);
    }
    return files;
}

const std::filesystem::path& module_folder() {
    static base::Immortal<std::filesystem::path> folder(find_module_folder());
    return *folder;
}

}  // namespace polyglaze::os
