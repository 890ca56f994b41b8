#include "batch_files.hpp"

#include "errors.hpp"
#include "output_file.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;

/// With its point. Refuses a format that no file could be written in.
std::optional<std::string> chosen_extension(const BatchRequest& request) {
    if (!request.format) {
        return std::nullopt;
    }
    std::string extension = (request.format->starts_with('.') ? "" : ".") + *request.format;
    if (find_file_format(extension) == nullptr) {
        throw wrong_call("--format takes one of {}, not '{}'", known_extensions(), *request.format);
    }
    writable_format(fs::path(request.folder) / ("*" + extension), request.storage);
    return extension;
}

}  // namespace

std::vector<BatchFile> name_outputs(const BatchRequest& request, const FileSet& inputs) {
    const std::optional<std::string> extension = chosen_extension(request);
    std::vector<BatchFile> files;
    FileSet outputs;
    for (const std::string& input : request.inputs) {
        // A folder's name may end with a slash. It fails later, as any other bad file does.
        fs::path name = input.substr(0, input.find_last_not_of('/') + 1);
        if (extension) {
            name.replace_extension(*extension);
        }
        const fs::path output = request.folder / name.filename();
        if (const std::optional<std::string> other = outputs.find(output)) {
            throw wrong_call("'{}' and '{}' would both be written to '{}'", *other, input,
                             output.string());
        }
        if (const std::optional<std::string> replaced = inputs.find(output)) {
            throw wrong_call("'{}' would replace the input '{}'; choose another --out-dir",
                             output.string(), *replaced);
        }
        outputs.add(output, input);
        files.push_back({input, output});
    }
    return files;
}

}  // namespace polyglaze::cli
