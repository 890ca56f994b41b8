#include "files/replacement_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>
#include <tuple>

#include "errors.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;

void check_replaceable(const fs::path& destination) {
    struct stat status {};
    if (stat(destination.c_str(), &status) != 0) {
        if (errno != ENOENT) {
            throw cannot_write(destination, system_reason());
        }
        return;
    }
    if (!S_ISREG(status.st_mode)) {
        throw cannot_write(destination, "it is not a regular file");
    }
    // A rename would succeed regardless, since it asks only the folder's permission.
    if (access(destination.c_str(), W_OK) != 0) {
        throw cannot_write(destination, system_reason());
    }
}

/// Unlike `fs::canonical`, this also follows a link to a file that is yet to be made.
fs::path checked_target(fs::path path) {
    check_replaceable(path);
    while (fs::is_symlink(path)) {
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

TemporaryFolder folder_beside(const fs::path& target, const fs::path& destination) {
    try {
        return TemporaryFolder(target.parent_path());
    } catch (const std::system_error& error) {
        throw cannot_write(destination, error.code().message());
    }
}

}  // namespace

ReplacementFile::ReplacementFile(const fs::path& destination, std::string_view extension)
    : destination_(destination),
      target_(checked_target(destination)),
      folder_(folder_beside(target_, destination)),
      temporary_(folder_.path() / fmt::format("unfinished{}", extension)) {
    // A limit on the size of files then fails a write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
}

bool ReplacementFile::replaces(const fs::path& file) const {
    std::error_code absent;
    const fs::path real = fs::canonical(file, absent);
    return !absent && real == fs::canonical(target_, absent);
}

void ReplacementFile::commit() {
    struct stat replaced {};
    if (stat(target_.c_str(), &replaced) == 0) {
        // Not every user may give a file away, and not every file system has permissions.
        std::ignore = chown(temporary_.c_str(), replaced.st_uid, replaced.st_gid);
        std::ignore = chmod(temporary_.c_str(), replaced.st_mode & ACCESSPERMS);
    }
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
        throw cannot_write(destination_, system_reason());
    }
}

}  // namespace polyglaze::cli
