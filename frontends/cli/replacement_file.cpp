#include "replacement_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>

#include "errors.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;

/// The temporary file that exists now, for the signal handler.
std::atomic<const char*> uncommitted_file = nullptr;

void remove_file_and_end(int signal) {
    if (const char* path = uncommitted_file.load()) {
        unlink(path);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void handle_ending_signals() {
    for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
        // A signal that the parent ignores, as nohup does, must stay ignored.
        if (std::signal(signal, remove_file_and_end) == SIG_IGN) {
            std::signal(signal, SIG_IGN);
        }
    }
    // A limit on the size of files then fails a write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
}

/// Whether a file is there already. Refuses one that must not be replaced.
bool check_replaceable(const fs::path& destination) {
    struct stat status {};
    if (stat(destination.c_str(), &status) != 0) {
        if (errno != ENOENT) {
            throw cannot_write(destination, system_reason());
        }
        return false;
    }
    if (!S_ISREG(status.st_mode)) {
        throw cannot_write(destination, "it is not a regular file");
    }
    // A rename would succeed regardless, since it asks only the folder's permission.
    if (access(destination.c_str(), W_OK) != 0) {
        throw cannot_write(destination, system_reason());
    }
    return true;
}

/// Unlike `fs::canonical`, this also follows a link to a file that is yet to be made.
fs::path follow_links(fs::path path) {
    while (fs::is_symlink(path)) {
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

std::string random_name(std::string_view extension) {
    std::random_device random;
    return fmt::format(".polyglaze-{:08x}{:08x}{}", random(), random(), extension);
}

}  // namespace

ReplacementFile::ReplacementFile(const fs::path& destination, std::string_view extension)
    : destination_(destination) {
    const bool replaces = check_replaceable(destination);
    target_ = follow_links(destination);
    temporary_ = target_.parent_path() / random_name(extension);

    handle_ending_signals();
    // The file to be replaced may be private, so its successor is until the commit.
    const mode_t mode = replaces ? 0600 : 0666;
    uncommitted_file = temporary_.c_str();
    const int descriptor = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode);
    if (descriptor < 0) {
        uncommitted_file = nullptr;
        throw cannot_write(destination, system_reason());
    }
    close(descriptor);
}

ReplacementFile::~ReplacementFile() {
    if (uncommitted_file.load() != nullptr) {
        unlink(temporary_.c_str());
        uncommitted_file = nullptr;
    }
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
    uncommitted_file = nullptr;
}

}  // namespace polyglaze::cli
