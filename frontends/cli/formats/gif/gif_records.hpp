#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/common/decoding.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/gif/gif.hpp"
#include "polyglaze/region.hpp"

// The images and extensions of a GIF file, as giflib reads them.

namespace polyglaze::cli {

struct GifExtension {
    int code = 0;
    std::vector<std::string> blocks;

    bool is_named(std::string_view name) const {
        return code == APPLICATION_EXT_FUNC_CODE && blocks.size() > 1 && blocks.front() == name;
    }

    std::string joined_from(std::size_t first) const {
        std::string whole;
        for (const std::string& block : std::span(blocks).subspan(first)) {
            whole += block;
        }
        return whole;
    }

    /// The extension's XMP. XMP is not divided into blocks, so the bytes that giflib reads as block
    /// sizes are part of the text. Padding follows the text, and starts with the byte 1.
    std::string xmp() const {
        std::string text;
        for (const std::string& block : std::span(blocks).subspan(1)) {
            text += static_cast<char>(block.size()) + block;
        }
        return text.substr(0, text.find('\1'));
    }
};

/// Reads a file's records in order.
class GifRecords {
public:
    explicit GifRecords(const std::filesystem::path& path) : file_(path, "rb") {
        int error = 0;
        gif_.reset(DGifOpen(file_.get(), read, &error));
        if (!gif_) {
            throw damaged(gif_error_text(error));
        }
    }

    const GifFileType& state() const { return *gif_; }

    /// Moves to the next image and returns true, if there is one. `extensions` receives the
    /// extensions that were passed on the way.
    bool next_image(std::vector<GifExtension>& extensions) {
        extensions.clear();
        for (GifRecordType type = next_record(); type != TERMINATE_RECORD_TYPE;
             type = next_record()) {
            if (type == IMAGE_DESC_RECORD_TYPE) {
                check(DGifGetImageDesc(gif_.get()));
                return true;
            }
            extensions.push_back(read_extension());
        }
        return false;
    }

    Region area() const {
        const GifImageDesc& image = gif_->Image;
        return {image.Left, image.Top, image.Width, image.Height};
    }

    /// Skips the image's compressed pixels, and returns their size.
    std::uint64_t skip_pixels() {
        std::uint64_t size = 0;
        int code_size = 0;
        GifByteType* block = nullptr;
        for (check(DGifGetCode(gif_.get(), &code_size, &block)); block != nullptr;
             check(DGifGetCodeNext(gif_.get(), &block))) {
            size += block[0];
        }
        return size;
    }

    void read_line(std::span<GifPixelType> line) {
        check(DGifGetLine(gif_.get(), line.data(), static_cast<int>(line.size())));
    }

private:
    struct Close {
        void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
    };

    static int read(GifFileType* gif, GifByteType* bytes, int count) {
        return static_cast<int>(
            std::fread(bytes, 1, count, static_cast<std::FILE*>(gif->UserData)));
    }

    void check(int status) const {
        if (status == GIF_ERROR) {
            throw damaged(gif_error_text(gif_->Error));
        }
    }

    /// Tolerates one stray byte between records, which some writers leave. More would mean a
    /// damaged frame.
    GifRecordType next_record() {
        GifRecordType type = UNDEFINED_RECORD_TYPE;
        if (DGifGetRecordType(gif_.get(), &type) == GIF_ERROR) {
            check(DGifGetRecordType(gif_.get(), &type));
        }
        return type;
    }

    GifExtension read_extension() {
        GifExtension extension;
        GifByteType* block = nullptr;
        for (check(DGifGetExtension(gif_.get(), &extension.code, &block)); block != nullptr;
             check(DGifGetExtensionNext(gif_.get(), &block))) {
            extension.blocks.emplace_back(byte_view(block + 1, block[0]));
        }
        return extension;
    }

    StdioFile file_;
    std::unique_ptr<GifFileType, Close> gif_;
};

}  // namespace polyglaze::cli
