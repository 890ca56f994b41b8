#include "files/replacement_file.hpp"

#include <system_error>

#include "errors.hpp"
#include "os/command/file_attributes.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;

void check_replaceable(const fs::path& destination) {
    std::error_code error;
    const fs::file_status status = fs::status(destination, error);
    if (error == std::errc::no_such_file_or_directory) {
        return;
    }
    if (error) {
        throw cannot_write(destination, error.message());
    }
    if (!fs::is_regular_file(status)) {
        throw cannot_write(destination, "it is not a regular file");
    }
    // Check the file's own permission, since a rename needs only the folder's and would succeed.
    if (const std::error_code denied = os::check_write_access(destination)) {
        throw cannot_write(destination, denied.message());
    }
}

/// Checks that the path can be replaced, and resolves symbolic links. Unlike `fs::canonical`, this
/// also follows a link to a file that does not exist yet.
fs::path checked_target(fs::path path) {
    check_replaceable(path);
    while (fs::is_symlink(path)) {
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

os::TemporaryFolder folder_beside(const fs::path& target, const fs::path& destination) {
    try {
        return os::TemporaryFolder(target.parent_path());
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
    os::make_oversized_writes_fail();
}

bool ReplacementFile::replaces(const fs::path& file) const {
    std::error_code absent;
    const fs::path real = fs::canonical(file, absent);
    return !absent && real == fs::canonical(target_, absent);
}

void ReplacementFile::commit() {
    os::copy_owner_and_permissions(target_, temporary_);
    std::error_code error;
    fs::rename(temporary_, target_, error);
    if (error) {
        throw cannot_write(destination_, error.message());
    }
}

}  // namespace polyglaze::cli
