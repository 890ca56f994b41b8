#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

// What the command needs to know and to set about files, beyond what std::filesystem offers.

namespace polyglaze::os {

/// A volume and a file's number on it. All hard links to a file have the same id.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

/// Returns nothing if the file does not exist or cannot be reached.
std::optional<FileId> file_id(const std::filesystem::path& path);

/// Returns the reason why this process may not write to a file or folder, or no error if it may.
std::error_code check_write_access(const std::filesystem::path& path);

/// Does as much as it can and reports no error: not every user may give a file away, and not every
/// file system has permissions.
void copy_owner_and_permissions(const std::filesystem::path& from, const std::filesystem::path& to);

/// From now on, a write beyond the process's limit on file sizes fails as it does on a full disk.
/// By default such a write ends the process.
void make_oversized_writes_fail();

}  // namespace polyglaze::os
