#include "files/file_set.hpp"

#include <system_error>

namespace polyglaze::cli {

FileSet::Identity FileSet::identity_of(const std::filesystem::path& path) {
    std::error_code unreachable;
    std::filesystem::path real = std::filesystem::weakly_canonical(
        std::filesystem::absolute(path, unreachable), unreachable);
    if (unreachable) {
        return path;
    }
    if (const auto id = os::file_id(real)) {
        return *id;
    }
    return real;
}

void FileSet::add(const std::filesystem::path& path, const std::string& label) {
    labels_.try_emplace(identity_of(path), label);
}

std::optional<std::string> FileSet::find(const std::filesystem::path& path) const {
    const auto found = labels_.find(identity_of(path));
    if (found == labels_.end()) {
        return std::nullopt;
    }
    return found->second;
}

}  // namespace polyglaze::cli
