#include "formats/gif/gif.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "formats/common/decoding.hpp"
#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/stdio_file.hpp"
#include "formats/formats.hpp"
#include "polyglaze/region.hpp"

namespace polyglaze::cli {
namespace {

/// A code of 12 bits stands for fewer than 4096 pixels.
constexpr double gif_pixels_per_byte = 4096.0 * 8 / 12;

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

    /// XMP is not divided into blocks, so what giflib takes for their sizes is part of the text.
    /// Padding follows it, from the byte 1 on.
    std::string xmp() const {
        std::string text;
        for (const std::string& block : std::span(blocks).subspan(1)) {
            text += static_cast<char>(block.size()) + block;
        }
        return text.substr(0, text.find('\1'));
    }
};

/// One pass over a file's records.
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

    /// Moves to the next image, if there is one, and returns the extensions before it.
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

    /// Passes the image's compressed pixels, and returns their size.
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

    /// Some writers leave a stray byte between records. More of them would be a damaged frame.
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

struct GifFrame {
    Region area;
    GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
};

/// All that a file says beside its pixels.
struct GifSurvey {
    explicit GifSurvey(const std::filesystem::path& path) {
        GifRecords records(path);
        std::vector<GifExtension> extensions;
        for (bool has_image = true; has_image;) {
            has_image = records.next_image(extensions);
            GifFrame frame{records.area()};
            for (const GifExtension& extension : extensions) {
                take(extension, frame);
            }
            if (has_image) {
                const std::uint64_t size = records.skip_pixels();
                require_pixel_data({frame.area.width, frame.area.height}, size,
                                   gif_pixels_per_byte);
                frames.push_back(frame);
            }
        }
        if (frames.empty()) {
            throw std::runtime_error("its pixel data is missing");
        }
        // As in browsers, the first frame can make the canvas larger, and later ones are cut off.
        const Region& first = frames.front().area;
        width = std::max<std::int64_t>(records.state().SWidth, first.x + first.width);
        height = std::max<std::int64_t>(records.state().SHeight, first.y + first.height);
        background = background_of(records.state());
    }

    /// What a frame is cleared to. The background colour counts only in a file with no
    /// transparency.
    GifPixel background_of(const GifFileType& gif) const {
        const bool is_opaque = std::ranges::all_of(frames, [](const GifFrame& frame) {
            return frame.control.TransparentColor == NO_TRANSPARENT_COLOR;
        });
        if (!is_opaque || gif.SColorMap == nullptr ||
            gif.SBackGroundColor >= gif.SColorMap->ColorCount) {
            return {};
        }
        const GifColorType color = gif.SColorMap->Colors[gif.SBackGroundColor];
        return {color.Red, color.Green, color.Blue, 255};
    }

    void take(const GifExtension& extension, GifFrame& frame) {
        if (extension.code == GRAPHICS_EXT_FUNC_CODE && !extension.blocks.empty()) {
            const std::string& block = extension.blocks.front();
            DGifExtensionToGCB(block.size(), unsigned_bytes(block), &frame.control);
        } else if (extension.code == COMMENT_EXT_FUNC_CODE) {
            metadata.texts.emplace_back("Comment", as_utf8(extension.joined_from(0)));
        } else if (extension.is_named(gif_xmp_extension)) {
            metadata.xmp = extension.xmp();
        } else if (extension.is_named("ICCRGBG1012")) {
            profile = extension.joined_from(1);
        } else if (extension.is_named(gif_loop_extension) && extension.blocks[1].size() == 3) {
            const std::uint8_t* const fields = unsigned_bytes(extension.blocks[1]);
            const int repeats = fields[1] + 256 * fields[2];
            plays = repeats == 0 ? 0 : repeats + 1;
        }
    }

    /// Whether the transparent canvas may ever show: at the start, or once a frame is cleared.
    bool has_alpha() const {
        bool is_cleared = true;
        for (const GifFrame& frame : frames) {
            const bool covers = frame.area == Region{0, 0, width, height} &&
                                frame.control.TransparentColor == NO_TRANSPARENT_COLOR;
            if (is_cleared && !covers) {
                return true;
            }
            const int disposal = frame.control.DisposalMode;
            if (disposal != DISPOSE_PREVIOUS) {
                is_cleared = disposal == DISPOSE_BACKGROUND && background.alpha == 0;
            }
        }
        return false;
    }

    std::int64_t width = 0;
    std::int64_t height = 0;
    std::vector<GifFrame> frames;
    GifPixel background;
    int plays = 1;
    std::string profile;
    Metadata metadata;
};

/// The rows of an image, in the order of the file.
std::vector<std::int64_t> gif_row_order(std::int64_t height, bool is_interlaced) {
    using Passes = std::vector<std::pair<int, int>>;
    const Passes passes = is_interlaced ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}};
    std::vector<std::int64_t> rows;
    for (const auto& [first, step] : passes) {
        for (std::int64_t y = first; y < height; y += step) {
            rows.push_back(y);
        }
    }
    return rows;
}

/// Indexes beyond the palette are black.
std::array<GifPixel, 256> gif_palette(const GifFileType& gif, int transparent_index) {
    const ColorMapObject* const map = gif.Image.ColorMap ? gif.Image.ColorMap : gif.SColorMap;
    if (map == nullptr) {
        throw std::runtime_error("it has no palette");
    }
    std::array<GifPixel, 256> palette{};
    for (int index = 0; index < 256; ++index) {
        const GifColorType color = index < map->ColorCount ? map->Colors[index] : GifColorType{};
        const std::uint8_t alpha = index == transparent_index ? 0 : 255;
        palette[index] = {color.Red, color.Green, color.Blue, alpha};
    }
    return palette;
}

class GifReader final : public WholePageReader {
public:
    GifReader(const std::filesystem::path& path, const DecoderOptions& options)
        : survey_(path),
          records_(path),
          page_{
              .width = survey_.width,
              .height = survey_.height,
              .format = tagged_format(SampleType::u8, survey_.has_alpha() ? 4 : 3,
                                      embedded_profile(survey_.profile, ColorModel::rgb, options)),
              .metadata = survey_.metadata} {
        if (page_.width == 0 || page_.height == 0) {
            throw std::runtime_error("it has no pixels");
        }
        require_pixel_data(page_, std::filesystem::file_size(path), gif_pixels_per_byte);
        const bool restores = std::ranges::any_of(survey_.frames, [](const GifFrame& frame) {
            return frame.control.DisposalMode == DISPOSE_PREVIOUS;
        });
        const auto canvas_bytes =
            static_cast<double>(page_.width * page_.height * sizeof(GifPixel));
        require_memory(restores ? 2 * canvas_bytes : canvas_bytes, options);
    }

    Contents contents() const override {
        const int pages = static_cast<int>(survey_.frames.size());
        return {.pages = pages, .is_animation = pages > 1, .plays = survey_.plays};
    }

private:
    Page read_header(int index) override {
        page_.duration = Centiseconds(survey_.frames.at(index).control.DelayTime);
        return page_;
    }

    ConstImageView decode(int index, const Page& page) override {
        canvas_.resize(page.width * page.height);
        for (; next_frame_ <= index; ++next_frame_) {
            if (next_frame_ > 0) {
                dispose_of(survey_.frames[next_frame_ - 1]);
            }
            draw(survey_.frames[next_frame_]);
        }
        return {canvas_.data(), page.width, page.height, page.format, {.pixel = sizeof(GifPixel)}};
    }

    /// What lies on the canvas of a row of an area.
    std::span<GifPixel> visible_row(const Region& area, std::int64_t row) {
        if (area.y + row >= page_.height || area.x >= page_.width) {
            return {};
        }
        return std::span(canvas_).subspan((area.y + row) * page_.width + area.x,
                                          std::min(area.width, page_.width - area.x));
    }

    void dispose_of(const GifFrame& frame) {
        if (frame.control.DisposalMode == DISPOSE_PREVIOUS) {
            canvas_.swap(saved_canvas_);
        } else if (frame.control.DisposalMode == DISPOSE_BACKGROUND) {
            for (std::int64_t row = 0; row < frame.area.height; ++row) {
                std::ranges::fill(visible_row(frame.area, row), survey_.background);
            }
        }
    }

    void draw(const GifFrame& frame) {
        if (frame.control.DisposalMode == DISPOSE_PREVIOUS) {
            saved_canvas_ = canvas_;
        }
        std::vector<GifExtension> extensions;
        records_.next_image(extensions);
        if (frame.area.width == 0 || frame.area.height == 0) {
            records_.skip_pixels();
            return;
        }
        const auto palette = gif_palette(records_.state(), frame.control.TransparentColor);
        std::vector<GifPixelType> line(frame.area.width);
        for (const std::int64_t y :
             gif_row_order(frame.area.height, records_.state().Image.Interlace)) {
            records_.read_line(line);
            const std::span<GifPixel> row = visible_row(frame.area, y);
            for (std::size_t x = 0; x < row.size(); ++x) {
                if (const GifPixel color = palette[line[x]]; color.alpha >= row[x].alpha) {
                    row[x] = color;
                }
            }
        }
    }

    GifSurvey survey_;
    GifRecords records_;
    Page page_;
    GifPixels canvas_;
    GifPixels saved_canvas_;
    int next_frame_ = 0;
};

bool has_gif_signature(std::string_view start) {
    return start.starts_with(GIF87_STAMP) || start.starts_with(GIF89_STAMP);
}

}  // namespace

Format gif_format() {
    return {
        .name = "GIF",
        .extensions = {".gif"},
        .has_signature = has_gif_signature,
        .open = open_with<GifReader>,
        .encode = encode_gif,
        .depths = {SampleType::u8},
        .channels = {3, 4},
        .max_edge = 65'535,
        .holds_animation = true,
    };
}

}  // namespace polyglaze::cli
