#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace polyglaze::native {

/// Code and constants that run at any address that is a multiple of 4096.
struct LinkedCode {
    std::string bytes;
    std::map<std::string, std::uint64_t, std::less<>> symbols;  ///< Offsets of global symbols.

    /// Raises `build_failed` if there is no such symbol.
    std::uint64_t offset_of(std::string_view symbol) const;
};

/// Links position-independent ELF object files for x86-64 or AArch64, which must refer to nothing
/// but each other and have no writable data. Raises `build_failed` if they do.
LinkedCode link(std::span<const std::string> objects);

}  // namespace polyglaze::native
