#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "os/command/file_attributes.hpp"

namespace polyglaze::cli {

/// A set of files, in which a file is found under any of its paths and links. The files need not
/// exist yet.
class FileSet {
public:
    /// If the file is in the set already, it keeps its first label.
    void add(const std::filesystem::path& path, const std::string& label);
    void add(const std::filesystem::path& path) { add(path, path); }

    /// The file's label, if it is in the set.
    std::optional<std::string> find(const std::filesystem::path& path) const;

private:
    using Identity = std::variant<os::FileId, std::filesystem::path>;

    static Identity identity_of(const std::filesystem::path& path);

    std::map<Identity, std::string> labels_;
};

}  // namespace polyglaze::cli
