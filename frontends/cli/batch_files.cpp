#include "batch_files.hpp"

#include <algorithm>
#include <system_error>

#include "errors.hpp"
#include "files/output_file.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

namespace fs = std::filesystem;

/// The extension that `--format` asks for, with its dot. Refuses a format that cannot be written
/// with the request's settings.
std::optional<std::string> chosen_extension(const BatchRequest& request) {
    if (!request.format) {
        return std::nullopt;
    }
    std::string extension = (request.format->starts_with('.') ? "" : ".") + *request.format;
    if (find_format_by_extension(extension) == nullptr) {
        throw usage_error("--format takes one of {}, not '{}'", known_extensions(),
                          *request.format);
    }
    writable_format(fs::path(request.folder) / ("*" + extension), request.storage);
    return extension;
}

bool is_listed(const fs::directory_entry& entry) {
    const fs::path name = entry.path().filename();
    std::error_code unreachable;
    return !name.string().starts_with('.') && entry.is_regular_file(unreachable) &&
           find_format_by_extension(name.extension().string()) != nullptr;
}

std::vector<std::string> images_in(const fs::path& folder) {
    std::error_code failure;
    std::vector<std::string> images;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        if (is_listed(entry)) {
            images.push_back(entry.path());
        }
    }
    if (failure) {
        throw cannot_read(folder, failure.message());
    }
    if (images.empty()) {
        throw usage_error("the folder '{}' holds no images; subfolders are not searched",
                          folder.string());
    }
    std::ranges::sort(images);
    return images;
}

}  // namespace

std::vector<std::string> list_inputs(const std::vector<std::string>& arguments) {
    std::vector<std::string> inputs;
    for (const std::string& argument : arguments) {
        if (std::error_code unreachable; fs::is_directory(argument, unreachable)) {
            std::ranges::move(images_in(argument), std::back_inserter(inputs));
        } else {
            inputs.push_back(argument);
        }
    }
    return inputs;
}

std::vector<BatchFile> name_outputs(const BatchRequest& request,
                                    const std::vector<std::string>& inputs, const FileSet& images) {
    const std::optional<std::string> extension = chosen_extension(request);
    std::vector<BatchFile> files;
    FileSet outputs;
    for (const std::string& input : inputs) {
        // Strip any trailing slash, as in the name of a folder that does not exist. Such an input
        // fails later, like any other bad file.
        fs::path name = input.substr(0, input.find_last_not_of('/') + 1);
        if (extension) {
            name.replace_extension(*extension);
        }
        const fs::path output = request.folder / name.filename();
        if (const std::optional<std::string> other = outputs.find(output)) {
            throw usage_error("'{}' and '{}' would both be written to '{}'", *other, input,
                              output.string());
        }
        if (const std::optional<std::string> replaced = images.find(output)) {
            throw usage_error("'{}' would replace the input '{}'; choose another --out-dir",
                              output.string(), *replaced);
        }
        outputs.add(output, input);
        files.push_back({input, output});
    }
    return files;
}

}  // namespace polyglaze::cli
