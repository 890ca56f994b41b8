#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "os/descriptor.hpp"

namespace polyglaze::os {

/// A file with no name, so nothing is left of it however the process ends. It is in TMPDIR, else in
/// /var/tmp, as /tmp is often memory. Safe from any thread. Its functions raise `io`.
class ScratchFile {
public:
    ScratchFile();

    void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

    /// The bytes must have been written.
    void read(std::uint64_t offset, std::span<std::byte> bytes) const;

private:
    [[noreturn]] void refuse(std::string_view action) const;

    std::filesystem::path folder_;
    Descriptor descriptor_;
};

}  // namespace polyglaze::os
