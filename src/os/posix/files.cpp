#include "os/files.hpp"

#include <sys/resource.h>
#include <sys/statvfs.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::os {
namespace {

struct CloseFile {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_with_errno(std::string_view verb, const std::filesystem::path& path) {
    const std::string reason = std::generic_category().message(errno);
    base::fail(ErrorCode::io, "cannot {} {}: {}", verb, path.string(), reason);
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::uint64_t limit) {
    const File file(std::fopen(path.c_str(), "rbe"));
    if (!file) {
        fail_with_errno("read", path);
    }
    std::string bytes;
    std::array<char, 16384> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
        bytes.append(chunk.data(), count);
        if (bytes.size() > limit) {
            base::fail(ErrorCode::limit_exceeded, "{} is longer than the limit of {}",
                       path.string(), base::describe_bytes(limit));
        }
    }
    if (std::ferror(file.get()) != 0) {
        fail_with_errno("read", path);
    }
    return bytes;
}

bool is_file_size_allowed(std::uint64_t bytes) {
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return true;
}

std::optional<std::uint64_t> free_bytes_in(const std::filesystem::path& folder) {
    // A file system that has no limit on blocks or on files reports a total of 0.
    struct statvfs disk {};
    if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) {
        return std::nullopt;
    }
    constexpr fsfilcnt_t few_files = 64;
    const bool lacks_inodes = disk.f_files != 0 && disk.f_favail < few_files;
    return lacks_inodes ? 0 : std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
    const File file(is_file_size_allowed(bytes.size()) ? std::fopen(path.c_str(), "wbe") : nullptr);
    if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        std::fflush(file.get()) != 0) {
        fail_with_errno("write", path);
    }
}

}  // namespace polyglaze::os
