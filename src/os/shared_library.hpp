#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/private_api.hpp"

namespace polyglaze::os {

/// A library loaded at run time, with its symbols kept private. Its code stays mapped for good,
/// because drivers leave threads and exit handlers behind.
class POLYGLAZE_PRIVATE SharedLibrary {
public:
    /// Raises `io` with the loader's reason.
    explicit SharedLibrary(const std::string& name);

    /// One that the process has already loaded, if it has.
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
POLYGLAZE_PRIVATE std::vector<std::string> loaded_libraries();

/// It changes whenever a library is installed in the system's folders.
inline constexpr const char* index_of_libraries = "/etc/ld.so.cache";

/// Where a library is looked for before that index, whether or not the files exist.
std::vector<std::string> files_that_locate(const std::string& library);

/// That of the library or program which holds this code.
const std::filesystem::path& our_folder();

}  // namespace polyglaze::os
