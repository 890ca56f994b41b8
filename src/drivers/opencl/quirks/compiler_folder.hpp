#pragma once

#include <cstdint>
#include <filesystem>

#include "drivers/opencl/api.hpp"

// Keeping a driver's compiler from running into a full disk.

namespace polyglaze::opencl {

/// The folder in which PoCL's compiler writes its files, even if its cache is turned off. A write
/// that fails there ends the process. Other drivers need no such folder.
class CompilerFolder {
public:
    /// `code_bytes` is the size of the source or the binary that is to be compiled.
    CompilerFolder(cl_device_id device, std::uint64_t code_bytes);

    /// Raises `device_failed` unless the compiler's files are sure to fit.
    void require_room() const;

private:
    std::filesystem::path path_;  // Empty if the driver needs none.
    std::uint64_t largest_file_;
};

}  // namespace polyglaze::opencl
