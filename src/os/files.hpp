#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace polyglaze::os {

/// Raises `io`, or `limit_exceeded` as soon as the file proves longer than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit);

/// Whether the process may make a file so long. If not, `errno` says so; trying would get it
/// killed.
bool is_file_size_allowed(std::uint64_t bytes);

/// Raises `io`, also when the disk is full.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace polyglaze::os
