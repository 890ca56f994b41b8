#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "commands.hpp"
#include "files/file_set.hpp"

namespace polyglaze::cli {

struct BatchFile {
    std::filesystem::path input;
    std::filesystem::path output;
};

/// The arguments, with each folder replaced by its images in the order of their names: the files
/// that have a format's extension and are not hidden. Refuses a folder that has none.
std::vector<std::string> list_inputs(const std::vector<std::string>& arguments);

/// Names each input's output. Refuses one that would replace another, or any file of `images`.
std::vector<BatchFile> name_outputs(const BatchRequest& request,
                                    const std::vector<std::string>& inputs, const FileSet& images);

}  // namespace polyglaze::cli
