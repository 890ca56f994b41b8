#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/digest.hpp"

namespace polyglaze::base {

/// A cache on disk: checksummed blobs in a folder that any number of threads and processes share.
/// It takes no locks, so a process that dies blocks no other. A failure of the disk counts as a
/// miss, and is never an error.
class BlobStore {
public:
    struct Usage {
        std::uint64_t entries = 0;
        std::uint64_t bytes = 0;
    };

    /// `limit` is in bytes. With an empty `directory`, nothing is stored.
    BlobStore(std::filesystem::path directory, std::uint64_t limit);

    std::optional<std::string> load(const Digest& key) const;

    /// Stores the blob atomically, then removes the least recently used blobs beyond the limit.
    void save(const Digest& key, std::string_view blob) const;

    Usage usage() const;

    /// Removes the store's own files, and no others. Raises `io` if one cannot be removed.
    void clear() const;

    const std::filesystem::path& directory() const { return directory_; }
    std::uint64_t limit() const { return limit_; }

private:
    std::filesystem::path path_of(const Digest& key) const;
    void trim() const;

    std::filesystem::path directory_;
    std::uint64_t limit_;
};

}  // namespace polyglaze::base
