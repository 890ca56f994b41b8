#pragma once

#include <filesystem>
#include <vector>

#include "commands.hpp"
#include "file_set.hpp"

namespace polyglaze::cli {

struct BatchFile {
    std::filesystem::path input;
    std::filesystem::path output;
};

/// Names each input's output. Refuses one that would replace another, or any file of `inputs`.
std::vector<BatchFile> name_outputs(const BatchRequest& request, const FileSet& inputs);

}  // namespace polyglaze::cli
