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

/// The arguments, with each folder replaced by its images, sorted by name. An image is a file that
/// has a known format's extension and is not hidden. Refuses a folder with no images.
std::vector<std::string> list_inputs(const std::vector<std::string>& arguments);

/// Pairs each input with its output path. Refuses an output that would overwrite another output, or
/// any file in `images`.
std::vector<BatchFile> name_outputs(const BatchRequest& request,
                                    const std::vector<std::string>& inputs, const FileSet& images);

}  // namespace polyglaze::cli
