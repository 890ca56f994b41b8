#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <span>

// What the C libraries of the file formats need of `FILE`, beyond standard C.

namespace polyglaze::os {

using FilePtr = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// `fseek` with a 64-bit offset. Returns whether it succeeded; if not, `errno` says why.
bool seek(std::FILE* file, std::int64_t offset, int origin = SEEK_SET);

/// `ftell` with a 64-bit result.
std::int64_t tell(std::FILE* file);

/// Reads up to `bytes.size()` bytes at `position`, and returns their number: 0 at the end.
using ReadAt = std::function<std::int64_t(std::int64_t position, std::span<char> bytes)>;

/// Opens a read-only, seekable stream whose bytes come from `read_at`. `SEEK_END` is relative to
/// `size`. Returns null on failure.
FilePtr open_callback_stream(ReadAt read_at, std::int64_t size);

}  // namespace polyglaze::os
