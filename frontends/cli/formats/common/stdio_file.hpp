#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "formats/codec.hpp"
#include "os/command/stdio.hpp"

namespace polyglaze::cli {

/// An open file for a C library. Every failure is an error with the system's reason.
class StdioFile {
public:
    /// The mode is that of `fopen`.
    StdioFile(const std::filesystem::path& path, const char* mode);

    std::FILE* get() const { return file_.get(); }

    void seek(std::int64_t offset) const;

    /// Reads the next `count` bytes, or fewer if the file ends.
    std::string read(std::size_t count) const;

    void write(std::string_view bytes) const;

    /// Closes a file that was written, and reports any write that has failed.
    void close();

private:
    os::FilePtr file_;
};

/// Refuses a file that is larger than the memory budget.
std::string read_whole_file(const std::filesystem::path& path, const DecoderOptions& options);

void write_whole_file(const std::filesystem::path& path, std::string_view bytes);

// We keep bytes in strings, and C libraries take them as unsigned.

inline const std::uint8_t* unsigned_bytes(std::string_view bytes) {
    return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

inline std::uint8_t* writable_bytes(std::string& bytes) {
    return reinterpret_cast<std::uint8_t*>(bytes.data());
}

inline std::string_view byte_view(const void* bytes, std::size_t size) {
    return {static_cast<const char*>(bytes), size};
}

}  // namespace polyglaze::cli
