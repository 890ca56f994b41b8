#include "formats/common/stdio_file.hpp"

#include <stdexcept>

#include "errors.hpp"
#include "formats/common/decoding.hpp"

namespace polyglaze::cli {

StdioFile::StdioFile(const std::filesystem::path& path, const char* mode)
    : file_(std::fopen(path.c_str(), mode), std::fclose) {
    if (!file_) {
        throw std::runtime_error(system_reason());
    }
}

void StdioFile::seek(std::int64_t offset) const {
    if (!os::seek(get(), offset)) {
        throw std::runtime_error(system_reason());
    }
}

std::string StdioFile::read(std::size_t count) const {
    std::string bytes(count, '\0');
    bytes.resize(std::fread(bytes.data(), 1, count, get()));
    if (std::ferror(get()) != 0) {
        throw std::runtime_error(system_reason());
    }
    return bytes;
}

void StdioFile::write(std::string_view bytes) const {
    if (std::fwrite(bytes.data(), 1, bytes.size(), get()) != bytes.size()) {
        throw std::runtime_error(system_reason());
    }
}

void StdioFile::close() {
    if (std::ferror(get()) != 0 || std::fclose(file_.release()) != 0) {
        throw std::runtime_error(system_reason());
    }
}

std::string read_whole_file(const std::filesystem::path& path, const DecoderOptions& options) {
    const StdioFile file(path, "rb");
    const std::uintmax_t size = std::filesystem::file_size(path);
    require_memory(static_cast<double>(size), options);
    return file.read(size);
}

void write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
    StdioFile file(path, "wb");
    file.write(bytes);
    file.close();
}

}  // namespace polyglaze::cli
