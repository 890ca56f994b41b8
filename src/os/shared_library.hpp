#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace polyglaze::os {

/// A library that is loaded at run time, with its symbols kept private. It is never unloaded,
/// because drivers leave threads and exit handlers behind.
class SharedLibrary {
public:
    /// Raises `io` with the loader's reason.
    explicit SharedLibrary(const std::string& name);

    /// Returns the library if the process has loaded it already.
    static std::optional<SharedLibrary> if_loaded(const std::string& name);

    /// Null if the library has no such symbol.
    template <class FunctionPointer>
    FunctionPointer find(const char* symbol) const {
        return reinterpret_cast<FunctionPointer>(address_of(symbol));
    }

private:
    SharedLibrary() = default;

    void* address_of(const char* symbol) const;

    std::shared_ptr<void> handle_;
};

/// The files of all the libraries in this process.
std::vector<std::string> loaded_libraries();

/// The dynamic loader's index, which changes whenever a library is installed in the system's
/// folders.
const char* library_index_file();

/// The paths at which the loader looks for a library before it uses that index, whether or not the
/// files exist.
std::vector<std::string> library_search_paths(const std::string& library);

/// The folder of the library or program that holds this code.
const std::filesystem::path& module_folder();

}  // namespace polyglaze::os
