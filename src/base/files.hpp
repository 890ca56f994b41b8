#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace polyglaze::base {

/// Raises `io`, or `limit_exceeded` as soon as the file proves longer than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit);

/// Raises `io`, also when the disk is full.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace polyglaze::base
