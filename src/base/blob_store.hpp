#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/digest.hpp"

namespace polyglaze::base {

/// Disposable, checksummed blobs in a folder that any number of threads and processes share.
/// There are no locks, so a process that dies holds nobody up. Trouble with the disk reads as a
/// miss and is never an error.
class BlobStore {
public:
    struct Usage {
        std::uint64_t entries = 0;
        std::uint64_t bytes = 0;
    };

    /// With an empty `directory` it stores nothing.
    BlobStore(std::filesystem::path directory, std::uint64_t limit);

    std::optional<std::string> load(const Digest& key) const;

    /// Publishes the blob in one step, then drops the least recently used ones beyond the limit.
    void save(const Digest& key, std::string_view blob) const;

    Usage usage() const;

    /// Removes the store's own files only. Raises `io` if one stays.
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
