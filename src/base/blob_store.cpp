#include "base/blob_store.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>
#include <vector>

#include "base/archive.hpp"
#include "base/fail.hpp"
#include "os/files.hpp"

namespace polyglaze::base {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entry_extension = ".pgzblob";
constexpr std::string_view draft_extension = ".pgzdraft";

/// A blob is written to a draft file and then renamed. A draft this old was left by a process that
/// died while writing it.
constexpr auto abandoned_after = std::chrono::minutes(10);

struct StoredFile {
    fs::path path;
    std::uint64_t size = 0;
    fs::file_time_type used;
};

std::vector<StoredFile> list(const fs::path& directory, std::string_view extension) {
    std::vector<StoredFile> files;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); entry != fs::directory_iterator();
         entry.increment(error)) {
        if (entry->path().extension() != extension) {
            continue;
        }
        std::error_code vanished;
        const std::uint64_t size = entry->file_size(vanished);
        if (!vanished) {
            files.push_back({entry->path(), size, entry->last_write_time(vanished)});
        }
    }
    return files;
}

/// Sets the file's time to now. A new file needs this too, because the clock that stamps a write is
/// coarse, and lags behind this one.
void mark_used(const fs::path& path) {
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

/// An entry's header has the checksum and also the key, so that a file under the wrong name is
/// refused.
std::string header_for(const Digest& key, std::string_view blob) {
    return pack(key, digest(blob));
}

}  // namespace

BlobStore::BlobStore(fs::path directory, std::uint64_t limit)
    : directory_(std::move(directory)), limit_(limit) {}

fs::path BlobStore::path_of(const Digest& key) const {
    return directory_ / to_hex(key).append(entry_extension);
}

std::optional<std::string> BlobStore::load(const Digest& key) const {
    if (directory_.empty()) {
        return std::nullopt;
    }
    std::string bytes;
    try {
        bytes = os::read_file(path_of(key), limit_);
    } catch (const Error&) {
        return std::nullopt;
    }
    std::string blob = bytes.substr(std::min(bytes.size(), header_for(key, {}).size()));
    if (!bytes.starts_with(header_for(key, blob))) {
        return std::nullopt;
    }
    mark_used(path_of(key));
    return blob;
}

void BlobStore::save(const Digest& key, std::string_view blob) const {
    if (directory_.empty()) {
        return;
    }
    const std::string bytes = header_for(key, blob).append(blob);
    if (bytes.size() <= limit_) {
        std::random_device random;
        const fs::path draft =
            directory_ / fmt::format("{:08x}{:08x}{}", random(), random(), draft_extension);
        // There is no fsync: an entry that a power cut leaves incomplete fails its checksum.
        try {
            fs::create_directories(directory_);
            os::write_file(draft, bytes);
            mark_used(draft);
            fs::rename(draft, path_of(key));
        } catch (const std::runtime_error&) {
            std::error_code ignored;
            fs::remove(draft, ignored);
        }
    }
    trim();
}

void BlobStore::trim() const {
    std::error_code ignored;
    for (const StoredFile& draft : list(directory_, draft_extension)) {
        if (draft.used < fs::file_time_type::clock::now() - abandoned_after) {
            fs::remove(draft.path, ignored);
        }
    }
    std::vector<StoredFile> entries = list(directory_, entry_extension);
    std::ranges::sort(entries, std::greater{}, &StoredFile::used);
    std::uint64_t total = 0;
    for (const StoredFile& entry : entries) {
        total += entry.size;
        if (total > limit_) {
            fs::remove(entry.path, ignored);
        }
    }
}

BlobStore::Usage BlobStore::usage() const {
    Usage usage;
    for (const StoredFile& entry : list(directory_, entry_extension)) {
        usage.entries += 1;
        usage.bytes += entry.size;
    }
    return usage;
}

void BlobStore::clear() const {
    for (const std::string_view extension : {entry_extension, draft_extension}) {
        for (const StoredFile& file : list(directory_, extension)) {
            std::error_code error;
            fs::remove(file.path, error);
            if (error) {
                fail(ErrorCode::io, "cannot remove {}: {}", file.path.string(), error.message());
            }
        }
    }
}

}  // namespace polyglaze::base
