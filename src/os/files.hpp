#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace polyglaze::os {

/// Reads a whole file. Raises `io`, or `limit_exceeded` as soon as the file proves longer than
/// `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit);

/// Whether the process's limits allow a file of that size. If not, this sets `errno`; the write
/// itself would end the process.
bool is_file_size_allowed(std::uint64_t bytes);

/// The bytes that new files in the folder can take. Returns nothing if the system does not tell.
std::optional<std::uint64_t> free_bytes_in(const std::filesystem::path& folder);

/// Writes a whole file. Raises `io` on any failure, such as a full disk.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace polyglaze::os
