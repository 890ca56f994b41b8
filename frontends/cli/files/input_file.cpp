#include "files/input_file.hpp"

#include <fstream>
#include <string>
#include <system_error>

#include "errors.hpp"
#include "formats/formats.hpp"
#include "os/folders.hpp"

namespace polyglaze::cli {
namespace {

constexpr std::size_t signature_bytes = 256;

/// Returns fewer bytes at the file's end.
std::string read_up_to(std::size_t count, std::istream& file, const std::filesystem::path& name) {
    std::string bytes(count, '\0');
    if (file.read(bytes.data(), std::ssize(bytes)).bad()) {
        throw cannot_read(name, system_reason());
    }
    bytes.resize(file.gcount());
    return bytes;
}

Error scratch_failure(std::string_view reason) {
    return {ErrorCode::io,
            fmt::format("cannot use a temporary file in '{}': {}; TMPDIR chooses the folder",
                        os::scratch_folder().string(), reason)};
}

std::shared_ptr<const os::TemporaryFolder> make_scratch_folder() {
    try {
        return std::make_shared<const os::TemporaryFolder>(os::scratch_folder());
    } catch (const std::system_error& error) {
        throw scratch_failure(error.code().message());
    }
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& name) : name_(name), path_(name) {
    std::ifstream file(name, std::ios::binary);
    if (!file) {
        throw cannot_read(name, system_reason());
    }
    if (std::filesystem::is_directory(name)) {
        throw cannot_read(name, "it is a folder");
    }
    std::string bytes = read_up_to(signature_bytes, file, name);
    format_ = find_format_by_signature(bytes);
    if (format_ == nullptr) {
        throw cannot_read(name, "it is not an image in a known format");
    }
    if (std::filesystem::is_regular_file(name)) {
        return;
    }

    copy_folder_ = make_scratch_folder();
    path_ = copy_folder_->path() / "input";
    std::ofstream copy(path_, std::ios::binary);
    for (; !bytes.empty(); bytes = read_up_to(1 << 20, file, name)) {
        if (!copy.write(bytes.data(), std::ssize(bytes)).flush()) {
            throw scratch_failure(system_reason());
        }
    }
}

}  // namespace polyglaze::cli
