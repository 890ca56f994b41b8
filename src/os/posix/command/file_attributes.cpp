#include "os/command/file_attributes.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <tuple>

namespace polyglaze::os {

std::optional<FileId> file_id(const std::filesystem::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) {
        return std::nullopt;
    }
    return FileId(status.st_dev, status.st_ino);
}

std::error_code check_write_access(const std::filesystem::path& path) {
    return {access(path.c_str(), W_OK) == 0 ? 0 : errno, std::generic_category()};
}

void copy_owner_and_permissions(const std::filesystem::path& from,
                                const std::filesystem::path& to) {
    struct stat status {};
    if (stat(from.c_str(), &status) == 0) {
        std::ignore = chown(to.c_str(), status.st_uid, status.st_gid);
        std::ignore = chmod(to.c_str(), status.st_mode & ACCESSPERMS);
    }
}

void make_oversized_writes_fail() {
    std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace polyglaze::os
