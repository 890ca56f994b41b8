#pragma once

#include <memory>
#include <string>

namespace polyglaze::base {

/// A library loaded at run time, with its symbols kept private. Its code stays mapped for good,
/// because drivers leave threads and exit handlers behind.
class SharedLibrary {
public:
    /// Raises `io` with the loader's reason.
    explicit SharedLibrary(const std::string& name);

    /// Null if the library has no such symbol.
    template <class FunctionPointer>
    FunctionPointer find(const char* symbol) const {
        return reinterpret_cast<FunctionPointer>(address_of(symbol));
    }

private:
    void* address_of(const char* symbol) const;

    std::shared_ptr<void> handle_;
};

}  // namespace polyglaze::base
